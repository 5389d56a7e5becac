//! The state of a running rule: its values, its budget, and why it stopped.

use std::sync::Arc;

use circlet_dsl::Span;
use rustc_hash::FxHashSet;

use super::example::Inputs;
use super::explain::{Fault, Miss, Place, Watch};
use super::memo::{ShapeMemo, TypeMemo};
use super::rulebook::{Code, Module};
use super::{Firings, RuleSet, interpreter};
use crate::{Graph, NodeId, Origin, Value};

/// The steps, list items and nodes that one attempt may spend. A rule that needs more is a runaway.
const BUDGET: usize = 40_000_000;
const MOST_VALUES: usize = 4_000_000;

/// Names a value for as long as the rule that made it runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Handle(#[doc(hidden)] pub u32);

impl Handle {
    pub(super) const LITERAL: u32 = circlet_dsl::program::Ref::LITERAL_BIT;

    pub(super) fn literal(index: u32) -> Handle {
        Handle(index | Handle::LITERAL)
    }
}

/// Why a rule went no further. The context holds the details.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stop {
    Miss,
    /// A miss, because something depends on a size that is known only at run time.
    Undecided,
    /// The rule itself is wrong.
    Fault,
}

pub(super) type Step<T = ()> = Result<T, Stop>;

pub struct Context<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) rules: &'a RuleSet<'a>,
    /// The module of the function that is running.
    pub(super) module: Option<&'a Arc<Module>>,
    pub(super) values: Vec<Value>,
    pub(super) spent: usize,
    /// Whether an operator that is not primitive is lowered as it is built.
    pub(super) lowers_on_the_spot: bool,
    pub(super) in_type_rule: bool,
    /// The rules that are lowering on the spot, outermost first.
    pub(super) nesting: Vec<&'a str>,
    pub(super) origin: Option<Arc<Origin>>,
    /// The node being replaced, and those built from it, which therefore cannot replace it.
    pub(super) from_root: Vec<NodeId>,
    /// Nodes whose recorded types follow from ones that a `#[retypes]` rule found to be wrong.
    pub(super) misrecorded: FxHashSet<NodeId>,
    pub(super) test_inputs: Option<Inputs>,
    pub(super) firings: Firings,

    pub(super) types: TypeMemo,
    pub(super) shapes: ShapeMemo,
    /// Whether a step has asked more of a tensor than its type, since this was last cleared.
    pub(super) looked_at_graph: bool,

    pub(super) recording: bool,
    pub(super) comparison: Option<(Span, String)>,
    pub(super) miss: Option<Miss>,
    pub(super) fault: Option<Fault>,
    pub(super) watch: Option<&'a mut Watch>,
}

impl<'a> Context<'a> {
    pub(super) fn new(graph: &'a mut Graph, rules: &'a RuleSet<'a>) -> Context<'a> {
        Context {
            graph,
            rules,
            module: None,
            values: Vec::new(),
            spent: 0,
            lowers_on_the_spot: true,
            in_type_rule: false,
            nesting: Vec::new(),
            origin: None,
            from_root: Vec::new(),
            misrecorded: FxHashSet::default(),
            test_inputs: None,
            firings: Firings::default(),
            types: TypeMemo::default(),
            shapes: ShapeMemo::default(),
            looked_at_graph: false,
            recording: false,
            comparison: None,
            miss: None,
            fault: None,
            watch: None,
        }
    }

    pub fn graph(&self) -> &Graph {
        self.graph
    }

    pub(super) fn module(&self) -> &'a Module {
        self.module.expect("steps run within a function")
    }

    #[inline]
    pub(super) fn get(&self, handle: Handle) -> &Value {
        match handle.0.checked_sub(Handle::LITERAL) {
            Some(index) => &self.module().literals[index as usize],
            None => &self.values[handle.0 as usize],
        }
    }

    #[inline]
    pub(super) fn hold(&mut self, value: Value) -> Handle {
        self.values.push(value);
        Handle(self.values.len() as u32 - 1)
    }

    /// Runs a function of a module, and drops everything that it held.
    pub(super) fn run(
        &mut self,
        module: &'a Arc<Module>,
        function: usize,
        args: &[Value],
    ) -> Step<Value> {
        let (caller, mark) = (self.module.replace(module), self.values.len());
        self.values.extend_from_slice(args);
        let mut handles = smallvec::SmallVec::<[Handle; 16]>::new();
        (mark..self.values.len()).for_each(|index| handles.push(Handle(index as u32)));
        let args = &handles[..];
        let result = match &module.code {
            Code::Compiled(entries) => entries[function].expect("rules have entries")(self, args),
            Code::Interpreted { functions, .. } => {
                interpreter::call(self, functions, function, args)
            }
        };
        let result = result.map(|handle| self.get(handle).clone());
        self.values.truncate(mark);
        self.module = caller;
        result
    }

    #[inline]
    pub(super) fn spend(&mut self, amount: usize, site: u64) -> Step {
        self.spent = self.spent.saturating_add(amount);
        if self.has_run_away() || self.values.len() > MOST_VALUES {
            return Err(self.run_away(site));
        }
        Ok(())
    }

    pub(super) fn has_run_away(&self) -> bool {
        self.spent > BUDGET
    }

    #[cold]
    pub(super) fn run_away(&mut self, site: u64) -> Stop {
        self.spent = self.spent.max(BUDGET + 1);
        let advice = "it expands without bound, or this node is too long to unroll; \
                      have the rule build less, or the model take its input in pieces";
        self.fault_at(site, advice.into())
    }

    pub(super) fn place(&self, site: u64) -> Option<Place> {
        self.module.map(|module| Place { module: module.clone(), span: Span(site) })
    }

    #[cold]
    pub(super) fn fault_at(&mut self, site: u64, message: String) -> Stop {
        self.fault = Some(Fault { rule: None, message, place: self.place(site) });
        Stop::Fault
    }

    pub(super) fn miss_at(
        &mut self,
        stop: Stop,
        site: u64,
        detail: impl FnOnce(&Self) -> String,
    ) -> Stop {
        if self.recording {
            self.miss = Some(Miss::new(self.place(site), detail(self), self.spent));
        }
        stop
    }

    /// A value as a message shows it: a tensor by its type, and a constant with its recipe.
    pub(super) fn show(&self, value: &Value) -> String {
        const LONGEST: usize = 120;
        let text = value.spelt(&|leaf| {
            let tensor = leaf.as_tensor();
            match (
                tensor.and_then(|t| self.graph.known_type(t)),
                tensor.and_then(|t| self.graph.constant(t)),
            ) {
                (Some(ty), Some(constant)) => format!("{ty}{{{constant}}}"),
                (Some(ty), None) => ty.to_string(),
                (None, _) => "a tensor".into(),
            }
        });
        match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }
}
