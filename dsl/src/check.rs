//! Checks parsed files and compiles them to the checked form.
//!
//! A mistake is recorded and checking goes on, with the empty type in place of what was wrong.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ast::{self, Item, ItemKind, Name};
use crate::declaration::{Literal, OpDecl, Text};
use crate::program::{Function, Program, Ref, RuleDecl, Tables, Test};
use crate::{Diagnostic, Diagnostics, SourceFile, Span, parse};

mod attributes;
mod body;
mod builtins;
mod call;
mod defs;
mod expr;
mod family;
mod hiding;
mod lists;
mod ops;
mod pattern;
mod rules;
mod ty;

/// Checks `files` as one set. They may use what `prelude` defines, and may shadow it.
pub fn check(prelude: &[SourceFile], files: &[SourceFile]) -> Result<Program, Diagnostics> {
    let all = [prelude, files].concat();
    let parsed = all.iter().enumerate().map(|(i, file)| parse::parse(i, file.text())).collect_vec();
    let mut checker = Checker { prelude_files: prelude.len(), ..Checker::default() };
    checker.mistakes.extend(parsed.iter().flat_map(|file| file.mistakes.iter().cloned()));
    if !parsed.iter().any(|file| file.lost_names) {
        checker.check_files(&parsed.iter().map(|file| &file.items[..]).collect_vec());
    }
    if !checker.mistakes.is_empty() {
        // Each member of a family would report the same place.
        let mistakes = checker.mistakes.into_iter().unique_by(|mistake| mistake.span);
        let mistakes = mistakes.sorted_by_key(|mistake| mistake.span).collect();
        return Err(Diagnostics { files: all, mistakes });
    }
    let tables = Tables {
        files: all.into(),
        prelude_files: prelude.len(),
        literals: checker.literals.into(),
        op_names: checker.op_names.into(),
        ops: checker.declared.into(),
        rules: checker.rules.into(),
    };
    Ok(Program { tables, functions: checker.functions, tests: checker.tests })
}

#[derive(Default)]
struct Checker<'a> {
    prelude_files: usize,
    mistakes: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,

    ops: FxHashMap<&'a str, (Rc<OpDecl>, Span)>,
    /// The prelude's, then the set's own.
    defs: [FxHashMap<&'a str, &'a ast::Def>; 2],
    /// By symbol and number of operands.
    operators: FxHashMap<(String, usize), &'a ast::Def>,
    def_states: FxHashMap<Span, defs::State>,
    rule_names: FxHashMap<String, Span>,
    /// How many expressions, through any number of `def`s, are being checked around this one.
    depth: usize,

    literals: Vec<Literal>,
    literal_numbers: FxHashMap<String, u32>,
    op_names: Vec<Text>,
    op_numbers: FxHashMap<Text, usize>,
    declared: Vec<(OpDecl, Option<usize>)>,
    functions: Vec<Function>,
    rules: Vec<RuleDecl>,
    tests: Vec<Vec<Test>>,
}

impl<'a> Checker<'a> {
    fn check_files(&mut self, files: &[&'a [Item]]) {
        let items = || files.iter().copied().flatten();
        for item in items() {
            if let ItemKind::Def(def) = &item.kind {
                self.declare_def(item, def);
            }
        }
        let ops = items().filter_map(|item| match &item.kind {
            ItemKind::Op(op) => Some((op, self.declare_op(item, op))),
            _ => None,
        });
        for (op, decl) in ops.collect_vec() {
            if self.is_own(op.name.span) {
                let type_rule = self.type_rule(op, &decl);
                self.declared.push(((*decl).clone(), type_rule));
            }
        }
        for items in &files[self.prelude_files..] {
            self.rules_of_file(items);
        }
        for item in files[self.prelude_files..].iter().copied().flatten() {
            if let ItemKind::Def(def) = &item.kind
                && !self.def_states.contains_key(&def.name.span)
            {
                self.signature(def, def.name.span);
            }
        }
        if self.mistakes.is_empty() {
            self.find_hidden_rules();
        }
    }

    fn is_own(&self, span: Span) -> bool {
        span.file() >= self.prelude_files
    }

    fn report(&mut self, mistake: Diagnostic) {
        self.mistakes.push(mistake);
    }

    fn report_repeated(&mut self, what: &str, name: &Name, first: Span) {
        let message = format!("the {what} `{}` is defined twice", name.text);
        self.report(Diagnostic::new(name.span, message).related(first, "first defined here"));
    }

    fn literal(&mut self, literal: Literal) -> Ref {
        let next = self.literals.len() as u32;
        let number = *self.literal_numbers.entry(format!("{literal:?}")).or_insert(next);
        if number == next {
            self.literals.push(literal);
        }
        Ref::Literal(number)
    }

    fn op_number(&mut self, op: &OpDecl) -> usize {
        *self.op_numbers.entry(op.name.clone()).or_insert_with(|| {
            self.op_names.push(op.name.clone());
            self.op_names.len() - 1
        })
    }

    fn add_function(&mut self, function: Function) -> usize {
        self.functions.push(function);
        self.functions.len() - 1
    }
}
