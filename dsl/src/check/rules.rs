//! `stage`, `for` and `rule` items.

use itertools::Itertools;

use super::body::{Body, Purpose};
use super::family::{MOST_MEMBERS, Member, Members};
use super::ops::results_of;
use super::ty::Ty;
use super::{Checker, attributes};
use crate::Diagnostic;
use crate::ast::{self, Item, ItemKind, PatternKind};
use crate::attribute::RuleAttributes;
use crate::declaration::OpDecl;
use crate::program::{Gate, Role, RuleDecl, Stage, Test, Variant};

/// Each commutative operator in a pattern doubles the rule.
const MOST_COMMUTATIVE: usize = 6;

/// What an item inherits from the stage and the families around it.
#[derive(Clone, Default)]
struct Setting<'a> {
    stage: Option<Stage>,
    attributes: RuleAttributes,
    doc: &'a str,
    members: Members<'a>,
    labels: Vec<String>,
}

impl<'a> Checker<'a> {
    pub(super) fn rules_of_file(&mut self, items: &'a [Item]) {
        let mut setting = Setting::default();
        for item in items {
            match &item.kind {
                ItemKind::Stage(name) => {
                    let stage = name.text.parse().unwrap_or_else(|stages: String| {
                        let mistake = Diagnostic::new(
                            name.span,
                            format!("there is no stage `{}`", name.text),
                        );
                        let known = Stage::ALL.iter().map(|stage| stage.name());
                        self.report(mistake.help(stages).suggest(&name.text, known));
                        Stage::Aten
                    });
                    let attributes =
                        self.attributes(&item.attributes, attributes::ON_RULES, Default::default());
                    setting = Setting { stage: Some(stage), attributes, ..Setting::default() };
                }
                ItemKind::Op(_) | ItemKind::Def(_) => {}
                _ => self.rule_or_family(item, &setting),
            }
        }
    }

    fn rule_or_family(&mut self, item: &'a Item, outer: &Setting<'a>) {
        let setting = Setting {
            attributes: self.attributes(
                &item.attributes,
                attributes::ON_RULES,
                outer.attributes.clone(),
            ),
            doc: if item.doc.is_empty() { outer.doc } else { &item.doc },
            ..outer.clone()
        };
        match &item.kind {
            ItemKind::Rule(rule) => self.rule(rule, &setting),
            ItemKind::Family { pattern, table, items } => {
                let members =
                    self.members_of(Member { expr: table, scope: outer.members.clone() }, 0);
                for (index, member) in members.into_iter().enumerate() {
                    if self.rule_names.len() > MOST_MEMBERS {
                        let message = format!("a set of files has at most {MOST_MEMBERS} rules");
                        return self.report(Diagnostic::new(table.span, message));
                    }
                    let mut inner = setting.clone();
                    inner.labels.push(member.label().unwrap_or_else(|| index.to_string()));
                    if self.bind_member(pattern, member, &mut inner.members) {
                        items.iter().for_each(|item| self.rule_or_family(item, &inner));
                    }
                }
            }
            ItemKind::Stage(name)
            | ItemKind::Op(ast::Op { name, .. })
            | ItemKind::Def(ast::Def { name, .. }) => {
                self.report(Diagnostic::new(
                    name.span,
                    "a family holds only rules and other families",
                ));
            }
        }
    }

    fn rule(&mut self, rule: &'a ast::Rule, setting: &Setting<'a>) {
        let span = rule.name.span;
        let name = match &setting.labels[..] {
            [] => rule.name.text.clone(),
            labels => format!("{}[{}]", rule.name.text, labels.join(", ")),
        };
        let first = *self.rule_names.entry(rule.name.text.clone()).or_insert(span);
        if first != span {
            self.report_repeated("rule", &rule.name, first);
        } else if name != rule.name.text && self.rule_names.insert(name.clone(), span).is_some() {
            let mistake =
                Diagnostic::new(span, format!("two members of this family are named `{name}`"));
            self.report(
                mistake.help("a member is named after its first item, so put first what differs"),
            );
        }
        let stage = setting.stage.unwrap_or_else(|| {
            let mistake = Diagnostic::new(span, "this rule belongs to no stage");
            self.report(mistake.help("put a line such as `stage aten` above it"));
            Stage::Aten
        });
        if !rule.tests.iter().any(|test| test.must_fire) {
            let mistake =
                Diagnostic::new(span, format!("the rule `{}` has no example", rule.name.text));
            self.report(mistake.help("end it with `example` and a graph on which it fires"));
        }
        self.check_rule_params(rule, stage);

        let tests =
            rule.tests.iter().map(|test| self.test(test, &name, &setting.members)).collect();
        let Some(root) = self.root_of(&rule.pattern, &setting.members) else { return };
        let (function, commutative, depth) = self.variant(rule, &name, &root, &setting.members, 0);
        if commutative > MOST_COMMUTATIVE {
            let message =
                format!("a rule matches at most {MOST_COMMUTATIVE} commutative operators");
            return self.report(Diagnostic::new(rule.pattern.span, message));
        }
        let swapped = (1..1 << commutative)
            .map(|swaps| self.variant(rule, &name, &root, &setting.members, swaps).0);
        let functions = std::iter::once(function).chain(swapped).collect_vec();
        let gate = |function: usize| Gate::of(&self.functions[function].body.steps);
        let variants = functions.iter().map(|&function| Variant { function, gate: gate(function) });
        let variants = variants.collect_vec();
        let decl = RuleDecl {
            name: name.into(),
            doc: setting.doc.to_owned().into(),
            stage,
            attributes: setting.attributes.clone(),
            span,
            root: self.op_number(&root),
            depth,
            parameterised: !rule.params.is_empty(),
            variants: variants.into(),
        };
        self.rules.push(decl);
        self.tests.push(tests);
    }

    fn check_rule_params(&mut self, rule: &ast::Rule, stage: Stage) {
        let Some(first) = rule.params.first() else { return };
        let is_permutation = Ty::from(&self.param_type(&first.ty)) == Ty::list(Ty::INT);
        if stage != Stage::Layout || rule.params.len() > 1 || !is_permutation {
            let message = "only a `layout` rule takes a parameter: a permutation, `(p: int[])`";
            self.report(Diagnostic::new(first.name.span, message));
        }
    }

    fn root_of(
        &mut self,
        pattern: &'a ast::Pattern,
        members: &Members<'a>,
    ) -> Option<std::rc::Rc<OpDecl>> {
        match &pattern.kind {
            PatternKind::Node { op, result: None, .. } if !pattern.constant && !pattern.shared => {
                self.op_in_pattern(op, members)
            }
            _ => {
                let mistake =
                    Diagnostic::new(pattern.span, "a rule's pattern starts with a whole operator");
                self.report(mistake.help("write it as a call, such as `aten.relu(x)`"));
                None
            }
        }
    }

    /// Compiles the rule with the commutative operators that `swaps` has a bit for swapped. Returns
    /// the function, how many such operators there are, and the pattern's depth.
    fn variant(
        &mut self,
        rule: &'a ast::Rule,
        name: &str,
        root: &OpDecl,
        members: &Members<'a>,
        swaps: usize,
    ) -> (usize, usize, usize) {
        let mut body = Body::new(self, Purpose::Rule, members.clone());
        body.swaps = swaps;
        let node = body.add_param("_", Ty::TENSOR);
        if let Some(param) = rule.params.first() {
            body.add_param(&param.name.text, Ty::list(Ty::INT));
        }
        body.match_root(&rule.pattern, node, root);
        body.statements(&rule.body.statements);
        let matcher_steps = body.step_count();
        let result = body.expect(&rule.body.result, &results_of(root, Ty::TENSOR));
        let (commutative, depth) = (body.commutative, body.pattern_depth);
        (body.finish(name, Role::Rule { matcher_steps }, result.value), commutative, depth)
    }

    fn test(&mut self, test: &'a ast::Test, rule: &str, members: &Members<'a>) -> Test {
        let mut body = Body::new(self, Purpose::Test, members.clone());
        let tensors = Ty::TENSOR | Ty::list(Ty::TENSOR | Ty::list(Ty::TENSOR));
        let outputs = body.expect(&test.graph, &tensors);
        let function = body.finish(rule, Role::Test, outputs.value);
        Test { must_fire: test.must_fire, span: test.graph.span, function }
    }
}
