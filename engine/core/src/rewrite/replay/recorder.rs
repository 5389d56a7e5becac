//! Noting what running rules build, for as long as they keep to what a signature says.

use std::sync::Arc;

use crate::rewrite::Rule;
use crate::rewrite::replacement::Tensors;
use crate::{Constant, Graph, NodeId, Op, TensorType, Value};

/// Making and replaying a script are quadratic in its length.
const MOST_EVENTS: usize = 128;

#[derive(Clone, PartialEq)]
pub enum Making {
    Call { op: Op, args: Vec<Value>, types: Arc<[TensorType]> },
    Constant(Constant),
}

pub enum Event<'a> {
    Made(Making, Tensors),
    /// It lowered something on the spot.
    Fired(&'a Rule),
}

/// The recording of the attempts on one node.
struct Take {
    subject: NodeId,
    /// Nodes from here on were built within the take, so it knows all about them.
    first_new: usize,
    first_event: usize,
    is_spoilt: bool,
}

#[derive(Default)]
pub struct Recorder<'a> {
    /// Each but the first is of a lowering on the spot for the one before.
    takes: Vec<Take>,
    events: Vec<Event<'a>>,
}

impl<'a> Recorder<'a> {
    pub fn start(&mut self, subject: NodeId, graph: &Graph) {
        if !self.is_on() {
            self.events.clear();
        }
        let (first_new, first_event) = (graph.id_limit(), self.events.len());
        self.takes.push(Take { subject, first_new, first_event, is_spoilt: false });
    }

    /// Ends the latest take, and has its events read unless it is spoilt.
    pub fn finish<T>(&mut self, read: impl FnOnce(&[Event<'a>]) -> Option<T>) -> Option<T> {
        let take = self.takes.pop().filter(|take| !take.is_spoilt)?;
        read(&self.events[take.first_event..])
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.takes.iter().any(|take| !take.is_spoilt)
    }

    pub fn note(&mut self, event: Event<'a>) {
        if self.events.len() == MOST_EVENTS {
            self.spoil();
        } else if self.is_on() {
            self.events.push(event);
        }
    }

    /// A rule has read the arguments of `node`, or its other results.
    #[inline]
    pub fn opened(&mut self, node: NodeId) {
        for take in &mut self.takes {
            take.is_spoilt |= node != take.subject && node.index() < take.first_new;
        }
    }

    /// A rule has learnt something that no signature says.
    #[inline]
    pub fn spoil(&mut self) {
        self.takes.iter_mut().for_each(|take| take.is_spoilt = true);
    }
}
