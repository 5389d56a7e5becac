//! Patterns that may fail without making their function miss: alternatives, and what follows `is`.
//!
//! Each alternative in a rule's own pattern gets a variant of the rule, so that a guard which fails
//! leads on to the next. Anywhere else, the first that matches is final.

use itertools::Itertools;

use super::{Place, Walk};
use crate::ast::Pattern;
use crate::check::body::{Binding, Body, Typed};
use crate::check::ty::Ty;
use crate::declaration::Literal;
use crate::program::{Ref, Slot, Step};
use crate::{Diagnostic, Span};

const SAME_NAMES: &str = "every alternative must bind the same names";

/// Which alternatives one variant of a rule takes.
#[derive(Clone, Default)]
pub struct Choices {
    /// In the order that they are met: where they stand, which is taken, and of how many.
    made: Vec<(Span, usize, usize)>,
}

impl Choices {
    pub fn take<'a>(&mut self, site: Span, alternatives: &'a [Pattern]) -> &'a Pattern {
        let known = self.made.iter().find(|(at, ..)| *at == site).map(|(_, taken, _)| *taken);
        self.made.extend(known.is_none().then_some((site, 0, alternatives.len())));
        &alternatives[known.unwrap_or(0)]
    }

    /// Those of the next variant, if there is one.
    pub fn next(mut self) -> Option<Choices> {
        let last = self.made.iter().rposition(|(_, taken, count)| taken + 1 < *count)?;
        self.made.truncate(last + 1);
        self.made[last].1 += 1;
        Some(self)
    }
}

/// The slots through which names leave the steps that bind them, by name and captured argument.
#[derive(Default)]
struct Exports(Vec<((String, String), Slot, Ty)>);

impl<'a> Body<'_, 'a> {
    /// The one that this variant of the rule matches.
    pub(super) fn take_alternative(&mut self, site: Span, all: &'a [Pattern]) -> &'a Pattern {
        let names = all.iter().flat_map(Pattern::names);
        self.matching.partly_bound.extend(names.map(|name| (name.to_owned(), SAME_NAMES)));
        self.matching.choices.take(site, all)
    }

    /// Whether `subject` matches, and the names that are bound if it does.
    pub fn match_test(
        &mut self,
        pattern: &'a Pattern,
        subject: Typed,
    ) -> (Typed, Vec<(String, Binding)>) {
        let mut walk = Walk::new(Place::Test, 1);
        let (matches, bound) =
            self.try_pattern(pattern, subject, &mut walk, &mut Exports::default());
        if bound.is_empty() {
            return (matches, bound);
        }
        let help = "`is` binds it only where it holds: after `then`, `and` or `where`";
        self.matching.partly_bound.extend(bound.iter().map(|(name, _)| (name.clone(), help)));
        // What is undecided has bound nothing, so it must not be passed on as perhaps true.
        let truth = |holds| move |body: &mut Self| body.literal(Literal::Bool(holds));
        (self.branch(matches.value, pattern.span, truth(true), truth(false)), bound)
    }

    pub(super) fn match_first_of(
        &mut self,
        alternatives: &'a [Pattern],
        found: &Typed,
        site: Span,
        walk: &mut Walk,
    ) {
        let mut exports = Exports::default();
        let (mut matched, mut bound) = (self.literal(Literal::Bool(false)), Vec::new());
        for (index, alternative) in alternatives.iter().enumerate() {
            let (known, mut own) = (exports.0.len(), Vec::new());
            let settled = matched.clone();
            matched = self.branch(
                matched.value,
                site,
                |_| settled,
                |body| {
                    let (matches, names) =
                        body.try_pattern(alternative, found.clone(), walk, &mut exports);
                    own = names;
                    matches
                },
            );
            if index > 0 && (exports.0.len() != known || keys(&own) != keys(&bound)) {
                self.checker.report(Diagnostic::new(alternative.span, SAME_NAMES));
            }
            bound = own;
        }
        let reason = Some("no alternative matches".into());
        self.push(Step::Guard { condition: matched.value, reason, shown: vec![], site });
        self.scope.extend(bound);
    }

    fn try_pattern(
        &mut self,
        pattern: &'a Pattern,
        subject: Typed,
        walk: &mut Walk,
        exports: &mut Exports,
    ) -> (Typed, Vec<(String, Binding)>) {
        let (steps, bound) = self.nested(|body| {
            let outer = body.scope.len();
            body.match_value(pattern, subject, walk);
            let bound = body.scope.split_off(outer).into_iter();
            bound.map(|(name, binding)| body.export(name, binding, exports)).collect()
        });
        (self.compute(Ty::BOOL, |into| Step::Matches { into, steps }), bound)
    }

    fn export(
        &mut self,
        name: String,
        binding: Binding,
        exports: &mut Exports,
    ) -> (String, Binding) {
        let mut export = |part: &str, Typed { value, ty }: Typed| {
            let key = (name.clone(), part.to_owned());
            let place =
                exports.0.iter().position(|(known, ..)| *known == key).unwrap_or_else(|| {
                    exports.0.push((key, self.new_slot(), Ty::NEVER));
                    exports.0.len() - 1
                });
            let (_, slot, joined) = &mut exports.0[place];
            *joined = joined.clone() | ty;
            self.push(Step::Assign { slot: *slot, value });
            Typed { value: Ref::Slot(*slot), ty: joined.clone() }
        };
        let exported = match binding {
            Binding::Value(value) => Binding::Value(export("", value)),
            Binding::Operator(node) => {
                Binding::Operator(export("()", Typed { value: node, ty: Ty::TENSOR }).value)
            }
            Binding::Rest(args) => Binding::Rest(
                args.into_iter()
                    .map(|(part, value)| (part.clone(), export(&part, value)))
                    .collect(),
            ),
        };
        (name, exported)
    }
}

/// The names that are bound, each with how many arguments it has captured.
fn keys(bound: &[(String, Binding)]) -> Vec<(&str, usize)> {
    let count = |binding: &Binding| if let Binding::Rest(args) = binding { args.len() } else { 1 };
    bound.iter().map(|(name, binding)| (&**name, count(binding))).sorted().dedup().collect()
}
