//! Patterns, as steps that test a value and take it apart.

use std::rc::Rc;

use super::Checker;
use super::body::{Binding, Body, Purpose, Typed};
use super::call::no_such_argument;
use super::family::Members;
use super::ops::results_of;
use super::ty::Ty;
use crate::ast::{Name, Part, Pattern, PatternKind};
use crate::builtin::Builtin;
use crate::declaration::{Literal, OpDecl, Results};
use crate::program::{Ref, Step};
use crate::{Diagnostic, Span};

/// Where a pattern stands, which decides what its names and operators mean.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A rule's pattern or a `let`: a known name means equality.
    Match,
    /// After `for`, `fold` or `scan`: names shadow all that were bound before this many.
    Fresh(usize),
    /// After `is`: binds nothing.
    Test,
}

/// The state of compiling one pattern.
struct Walk {
    place: Place,
    depth: usize,
    /// The inner operators that must have no user outside the match.
    private: Vec<(Ref, Span)>,
}

impl<'a> Checker<'a> {
    pub(super) fn op_in_pattern(
        &mut self,
        name: &Name,
        members: &Members<'a>,
    ) -> Option<Rc<OpDecl>> {
        match members.get(&name.text) {
            Some(member) => {
                self.op_named(&member.expr.path().unwrap_or_default(), member.expr.span)
            }
            None => self.op_named(&name.text, name.span),
        }
    }
}

impl<'a> Body<'_, 'a> {
    pub fn match_root(&mut self, pattern: &'a Pattern, node: Ref, op: &OpDecl) {
        let PatternKind::Node { parts, .. } = &pattern.kind else { return };
        let mut walk = Walk { place: Place::Match, depth: 0, private: vec![] };
        if let Some(alias) = &pattern.alias {
            let ty = results_of(op, Ty::TENSOR);
            let results = match op.results {
                Results::One => Typed { value: node, ty },
                _ => self.builtin(Builtin::Results, &[node], ty, alias.span),
            };
            self.match_name(alias, results, &walk);
        }
        self.match_node(node, op, parts, None, pattern.span, &mut walk);
        self.check_users(walk);
    }

    pub fn match_let(&mut self, pattern: &'a Pattern, value: Typed) {
        if let PatternKind::Name(name) = &pattern.kind
            && !pattern.constant
            && self.known_name(&name.text, name.span).is_some()
        {
            let mistake = Diagnostic::new(name.span, format!("`{}` is already defined", name.text));
            self.checker.report(mistake.help("choose another name, or compare with `where`"));
            return self.bind(&name.text, value);
        }
        let mut walk = Walk { place: Place::Match, depth: self.pattern_depth, private: vec![] };
        self.match_value(pattern, value, &mut walk);
        self.check_users(walk);
    }

    pub fn match_fresh(&mut self, pattern: &'a Pattern, value: Typed) {
        let place = Place::Fresh(self.scope.len());
        self.match_value(pattern, value, &mut Walk { place, depth: 1, private: vec![] });
    }

    pub fn match_test(&mut self, pattern: &'a Pattern, value: Typed) {
        self.match_value(
            pattern,
            value,
            &mut Walk { place: Place::Test, depth: 1, private: vec![] },
        );
    }

    fn check_users(&mut self, walk: Walk) {
        for (node, site) in walk.private {
            self.push(Step::SoleUser { node, matched: self.matched.clone(), site });
        }
    }

    fn match_value(&mut self, pattern: &'a Pattern, mut found: Typed, walk: &mut Walk) {
        let site = pattern.span;
        let is_node = matches!(pattern.kind, PatternKind::Node { .. });
        if pattern.shared && !is_node {
            self.checker.report(Diagnostic::new(site, "`shared` goes before an operator"));
        }
        if pattern.constant || is_node {
            if !found.ty.overlaps(&Ty::TENSOR) {
                let message =
                    format!("this pattern matches a tensor, but the value is `{}`", found.ty);
                self.checker.report(Diagnostic::new(site, message));
            }
            found.ty = Ty::TENSOR;
        }
        if pattern.constant {
            self.push(Step::IsConstant { value: found.value, site });
        }
        match &pattern.kind {
            PatternKind::Name(name) => self.match_name(name, found.clone(), walk),
            PatternKind::Literal(literal) => {
                let expected = self.literal(literal.clone());
                self.match_equal(&found, &expected, site);
            }
            PatternKind::List(parts) => self.match_list(parts, &found, site, walk),
            PatternKind::Node { op, parts, result } => {
                match self.checker.op_in_pattern(op, &self.members) {
                    Some(op) => {
                        self.check_result(&op, *result, site);
                        if !pattern.shared
                            && walk.place == Place::Match
                            && self.purpose == Purpose::Rule
                        {
                            walk.private.push((found.value, site));
                        }
                        self.match_node(found.value, &op, parts, *result, site, walk);
                    }
                    None => self.bind_unchecked(parts, walk),
                }
            }
        }
        if let Some(alias) = &pattern.alias {
            self.match_name(alias, found, walk);
        }
    }

    fn check_result(&mut self, op: &OpDecl, result: Option<usize>, site: Span) {
        let message = match (op.results, result) {
            (Results::One, None) | (Results::List, Some(_)) => return,
            (Results::Tuple(count), Some(index)) if index < count => return,
            (_, None) => format!("`{}` has several results: pick one, as in `…)[0]`", op.name),
            (_, Some(index)) => format!("`{}` has no result `[{index}]`", op.name),
        };
        self.checker.report(Diagnostic::new(site, message));
    }

    /// Binds the names in the arguments of what was reported, so that their uses are not.
    fn bind_unchecked<'p: 'a>(
        &mut self,
        parts: impl IntoIterator<Item = &'p Part>,
        walk: &mut Walk,
    ) {
        for part in parts {
            match part {
                Part::One(_, pattern) => {
                    let unknown = self.unknown();
                    self.match_value(pattern, unknown, walk);
                }
                Part::Rest(_, Some(name)) => {
                    self.scope.push((name.text.clone(), Binding::Rest(vec![])))
                }
                Part::Rest(_, None) => {}
            }
        }
    }

    fn match_equal(&mut self, found: &Typed, expected: &Typed, site: Span) {
        self.check_comparable(&found.ty, &expected.ty, site);
        self.push(Step::Equal { found: found.value, expected: expected.value, site });
    }

    fn match_name(&mut self, name: &Name, found: Typed, walk: &Walk) {
        let known = match walk.place {
            _ if name.text == "_" => return,
            Place::Fresh(outer) if self.scope[outer..].iter().all(|(n, _)| *n != name.text) => None,
            _ => self.known_name(&name.text, name.span),
        };
        match known {
            Some(expected) => self.match_equal(&found, &expected, name.span),
            None if walk.place == Place::Test => {
                let mistake = Diagnostic::new(
                    name.span,
                    format!("`is` cannot bind the name `{}`", name.text),
                );
                self.checker.report(mistake.help("write `_`, or take the value apart with `let`"));
            }
            None if ["None", "True", "False"].contains(&&*name.text) => {
                let mistake =
                    Diagnostic::new(name.span, format!("`{}` would match anything", name.text));
                self.checker
                    .report(mistake.help(format!("did you mean `{}`?", name.text.to_lowercase())));
            }
            None => self.bind(&name.text, found),
        }
    }

    fn match_list(&mut self, parts: &'a [Part], list: &Typed, site: Span, walk: &mut Walk) {
        let rests = parts.iter().filter(|part| matches!(part, Part::Rest(..))).count();
        let (count, open) = (parts.len() - rests, rests > 0);
        let length = list.ty.items().map(<[Ty]>::len);
        let problem = if !list.ty.may_be_list() && !list.ty.is_never() {
            format!("this pattern matches a list, but the value is `{}`", list.ty)
        } else if let Some(length) = length.filter(|n| *n < count || (*n > count && !open)) {
            format!("this pattern has {count} items, but the list has {length}")
        } else if rests > 1 {
            "a list pattern has at most one `..`".into()
        } else if parts.iter().any(|part| matches!(part, Part::One(Some(_), _))) {
            "the items of a list have no names".into()
        } else {
            String::new()
        };
        if !problem.is_empty() {
            self.checker.report(Diagnostic::new(site, problem));
            return self.bind_unchecked(parts, walk);
        }
        self.push(Step::Length { list: list.value, count, open, site });
        let mut offset = 0;
        for (position, part) in (0..).zip(parts) {
            let index = self.literal(Literal::Int(position + offset)).value;
            match part {
                Part::One(_, pattern) => {
                    let ty = list.ty.item_at(position + offset).unwrap_or_default();
                    let item = self.builtin(Builtin::Item, &[list.value, index], ty, site);
                    self.match_value(pattern, item, walk);
                }
                Part::Rest(_, name) => {
                    // The items after it are counted from the end.
                    offset = -(parts.len() as i64);
                    let Some(name) = name else { continue };
                    let end = Some(position + 1 + offset).filter(|end| *end < 0);
                    let end = self.literal(end.map_or(Literal::None, Literal::Int)).value;
                    let rest = self.builtin(
                        Builtin::Slice,
                        &[list.value, index, end],
                        Ty::list(list.ty.item()),
                        site,
                    );
                    self.match_name(name, rest, walk);
                }
            }
        }
    }

    fn match_node(
        &mut self,
        node: Ref,
        op: &OpDecl,
        parts: &'a [Part],
        result: Option<usize>,
        site: Span,
        walk: &mut Walk,
    ) {
        let number = self.checker.op_number(op);
        self.push(Step::Producer { value: node, op: number, result, site });
        walk.depth += 1;
        self.pattern_depth = self.pattern_depth.max(walk.depth);
        let (patterns, rest) = self.by_parameter(op, parts, walk);
        let is_rules_own = walk.place == Place::Match && self.purpose == Purpose::Rule;
        if is_rules_own {
            self.matched.push(node);
        }
        let swapped = is_rules_own && self.swaps_operands(op, &patterns);
        let mut captured = Vec::new();
        for (position, (param, pattern)) in op.params.iter().zip(patterns).enumerate() {
            let index = if swapped && position < 2 { 1 - position } else { position };
            let argument = |body: &mut Self| {
                body.compute(Ty::from(&param.ty), |into| Step::Argument { into, node, index })
            };
            match (pattern, rest) {
                (Some(pattern), _) => {
                    let found = argument(self);
                    self.match_value(pattern, found, walk);
                }
                (None, _) if param.attributes.ignore => {}
                (None, Some(Some(_))) => captured.push((param.name.to_string(), argument(self))),
                (None, Some(None)) => {}
                (None, None) if param.default.is_some() => {
                    self.push(Step::Default { node, index, site })
                }
                (None, None) => {
                    let message =
                        format!("this pattern leaves out `{}`, which has no default", param.name);
                    let help =
                        format!("it is `{op}`; write `_` for one argument, or `..` for the rest");
                    self.checker.report(Diagnostic::new(site, message).help(help));
                }
            }
        }
        if let Some(Some(name)) = rest {
            self.scope.push((name.text.clone(), Binding::Rest(captured)));
        }
        walk.depth -= 1;
    }

    /// Whether this variant of the rule reads the operands the other way round.
    fn swaps_operands(&mut self, op: &OpDecl, patterns: &[Option<&Pattern>]) -> bool {
        let is_same_name = |a: &Pattern, b: &Pattern| match (&a.kind, &b.kind) {
            (PatternKind::Name(x), PatternKind::Name(y)) => {
                x.text == y.text && a.constant == b.constant
            }
            _ => false,
        };
        let symmetric = match patterns {
            [Some(a), Some(b), ..] => is_same_name(a, b),
            [a, b, ..] => a.is_none() && b.is_none(),
            _ => true,
        };
        if !op.attributes.commutative || symmetric {
            return false;
        }
        self.commutative += 1;
        self.swaps.checked_shr(self.commutative as u32 - 1).is_some_and(|bits| bits & 1 == 1)
    }

    /// The pattern for each parameter, and the `..` with its name.
    fn by_parameter(
        &mut self,
        op: &OpDecl,
        parts: &'a [Part],
        walk: &mut Walk,
    ) -> (Vec<Option<&'a Pattern>>, Option<Option<&'a Name>>) {
        let names: Vec<&str> = op.params.iter().map(|param| &*param.name).collect();
        let (mut patterns, mut rest) = (vec![None; names.len()], None);
        let mut positions = 0..names.len();
        for part in parts {
            let mistake = match part {
                Part::Rest(span, _) if rest.is_some() => {
                    Diagnostic::new(*span, "there is already a `..`")
                }
                Part::Rest(_, name) => {
                    (rest, positions) = (Some(name.as_ref()), 0..0);
                    continue;
                }
                Part::One(name, pattern) => {
                    let index =
                        name.as_ref().map_or_else(|| positions.next(), |n| op.param_index(&n.text));
                    match (index, name) {
                        (Some(index), _) if patterns[index].is_none() => {
                            patterns[index] = Some(pattern);
                            continue;
                        }
                        (Some(index), _) => Diagnostic::new(
                            pattern.span,
                            format!("`{}` is given twice", names[index]),
                        ),
                        (None, Some(name)) => no_such_argument(
                            name.span,
                            &op.name,
                            &name.text,
                            &names,
                            &op.to_string(),
                        ),
                        (None, None) => Diagnostic::new(
                            pattern.span,
                            format!("too many arguments for `{}`", op.name),
                        )
                        .help(format!("it is `{op}`")),
                    }
                }
            };
            self.checker.report(mistake);
            self.bind_unchecked([part], walk);
        }
        (patterns, rest)
    }
}
