//! The values of the functions that are running, and what they may still spend.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::Value;
use crate::rewrite::rulebook::Module;

/// The steps, list items and nodes that one attempt may spend. A rule that needs more is a runaway.
const BUDGET: usize = 40_000_000;
const MOST_VALUES: usize = 4_000_000;

/// Names a value for as long as the rule that made it runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Handle(#[doc(hidden)] pub u32);

impl Handle {
    pub(crate) const LITERAL: u32 = circlet_dsl::program::Ref::LITERAL_BIT;

    pub(crate) fn literal(index: u32) -> Handle {
        Handle(index | Handle::LITERAL)
    }
}

#[derive(Default)]
pub struct Frame<'a> {
    /// Of the function that is running.
    pub module: Option<&'a Arc<Module>>,
    literals: &'a [Value],
    pub values: Vec<Value>,
    pub spent: usize,
}

/// What to go back to when a function ends.
pub struct Caller<'a>(Option<&'a Arc<Module>>, usize);

impl<'a> Frame<'a> {
    pub fn module(&self) -> &'a Module {
        self.module.expect("steps run within a function")
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> &Value {
        match handle.0.checked_sub(Handle::LITERAL) {
            Some(index) => &self.literals[index as usize],
            None => &self.values[handle.0 as usize],
        }
    }

    #[inline]
    pub fn hold(&mut self, value: Value) -> Handle {
        self.values.push(value);
        Handle(self.values.len() as u32 - 1)
    }

    pub fn enter(
        &mut self,
        module: &'a Arc<Module>,
        args: &[Value],
    ) -> (Caller<'a>, SmallVec<[Handle; 16]>) {
        let caller = self.switch_to(Some(module));
        let mut handles = SmallVec::new();
        args.iter().for_each(|arg| handles.push(self.hold(arg.clone())));
        (caller, handles)
    }

    /// `None` is for a rule that is written in Rust.
    pub fn switch_to(&mut self, module: Option<&'a Arc<Module>>) -> Caller<'a> {
        self.literals = module.map_or(&[], |module| &module.literals);
        Caller(std::mem::replace(&mut self.module, module), self.values.len())
    }

    pub fn leave(&mut self, Caller(module, held): Caller<'a>) {
        self.values.truncate(held);
        self.switch_to(module);
    }

    /// False if the rule has run away.
    #[inline]
    pub fn spend(&mut self, amount: usize) -> bool {
        self.spent = self.spent.saturating_add(amount);
        !self.is_exhausted() && self.values.len() <= MOST_VALUES
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent > BUDGET
    }

    pub fn exhaust(&mut self) {
        self.spent = self.spent.max(BUDGET + 1);
    }
}
