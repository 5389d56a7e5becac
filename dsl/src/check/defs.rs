//! `def` items. Each is compiled once, when it is first used.

use std::rc::Rc;

use super::body::{Body, Purpose};
use super::ty::Ty;
use super::{Checker, attributes};
use crate::ast::{Def, Item};
use crate::declaration::ParamType;
use crate::program::Role;
use crate::{Diagnostic, Span};

pub enum State {
    Compiling,
    Compiled(Rc<Signature>),
    /// A constant that a family ranges over. It may list operators, which are not values.
    Table,
}

pub struct Signature {
    pub function: usize,
    pub params: Vec<ParamType>,
    pub result: Ty,
    pub tests_only: bool,
    /// How many operators deep its patterns look.
    pub depth: usize,
}

pub fn is_constant_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase()) && name == name.to_uppercase()
}

impl<'a> Checker<'a> {
    pub(super) fn declare_def(&mut self, item: &Item, def: &'a Def) {
        let name = &def.name;
        if def.params.is_none() && !is_constant_name(&name.text) {
            let mistake = Diagnostic::new(name.span, "a constant's name is in upper case");
            let upper = name.text.to_uppercase();
            self.report(
                mistake.help(format!("write `{upper}`, or `{}()` for a function", name.text)),
            );
        }
        let layer = usize::from(self.is_own(name.span));
        if let Some(first) = self.defs[layer].insert(&name.text, def) {
            self.report_repeated("def", name, first.name.span);
        }
        if let Some(symbol) = self.attributes(&item.attributes, attributes::ON_DEFS, None) {
            self.operators
                .entry((symbol.into(), def.params.iter().flatten().count()))
                .or_insert(def);
        }
    }

    /// The `def`s that code at `span` can see, the nearest first. The prelude sees only its own.
    pub(super) fn defs_visible(&self, span: Span) -> impl Iterator<Item = &'a Def> {
        let layers = &self.defs[..=usize::from(self.is_own(span))];
        layers.iter().rev().flat_map(|layer| layer.values().copied())
    }

    pub(super) fn def_named(&self, name: &str, span: Span, is_function: bool) -> Option<&'a Def> {
        let layers = &self.defs[..=usize::from(self.is_own(span))];
        let mut found = layers.iter().rev().filter_map(|layer| layer.get(name).copied());
        found.find(|def| def.params.is_some() == is_function)
    }

    pub(super) fn signature(&mut self, def: &'a Def, used_at: Span) -> Option<Rc<Signature>> {
        match self.def_states.get(&def.name.span) {
            Some(State::Compiled(signature)) => return Some(signature.clone()),
            Some(State::Compiling) => {
                let message = format!("`{}` is defined in terms of itself", def.name.text);
                let help = "a `def` cannot recurse; use a comprehension, `fold` or `scan`";
                self.report(Diagnostic::new(used_at, message).help(help));
                return None;
            }
            Some(State::Table) | None => {}
        }
        self.def_states.insert(def.name.span, State::Compiling);
        let written = def.params.as_deref().unwrap_or_default();
        self.check_distinct(written);
        let params: Vec<ParamType> =
            written.iter().map(|param| self.param_type(&param.ty)).collect();
        for param in written {
            self.attributes(&param.attributes, &[], ());
        }

        let mut body = Body::new(self, Purpose::Def, Default::default());
        for (param, ty) in written.iter().zip(&params) {
            body.add_param(&param.name.text, Ty::from(ty));
        }
        body.statements(&def.body.statements);
        let result = body.expr(&def.body.result);
        let (tests_only, depth) = (body.tests_only, body.pattern_depth);
        let role = if tests_only { Role::Test } else { Role::Def };
        let function = body.finish(&def.name.text, role, result.value);

        let signature =
            Rc::new(Signature { function, params, result: result.ty, tests_only, depth });
        self.def_states.insert(def.name.span, State::Compiled(signature.clone()));
        Some(signature)
    }
}
