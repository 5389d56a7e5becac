//! Building a node: giving it its types, folding it, or lowering it on the spot.

use std::sync::Arc;

use itertools::Itertools;

use super::attempt::{Outcome, Tensors};
use super::memo::Question;
use super::{Context, Stage, Stop};
use crate::declaration::Results;
use crate::{Constant, NodeId, Op, TensorType, Value};

/// A result of up to this many bytes is folded even if its operands are smaller.
const FOLDS_FREELY: usize = 64 << 10;

/// How many lowerings may be nested before they count as going round in a circle.
const DEEPEST_LOWERING: usize = 48;

/// What a node costs of an attempt's budget, in steps.
const NODE_COST: usize = 32;

/// A constant that is computed at once costs a step for this many of its bytes, up to [`FOLDS_FREELY`].
const BYTES_PER_STEP: usize = 2;

/// One number can stand for any amount of them, and a kernel may write them all out.
const LARGEST_LITERAL: usize = 256 << 20;

impl Context<'_> {
    pub(super) fn build_node(
        &mut self,
        op: &Op,
        mut args: Vec<Value>,
        site: u64,
    ) -> Result<Value, Stop> {
        self.spend(NODE_COST, site)?;
        op.conform(&mut args)
            .map_err(|e| self.fault_at(site, format!("it builds an invalid {}: {e}", op.name())))?;
        let results = if !op.is_primitive() && self.lowers_on_the_spot {
            self.lower(op, args, site)?
        } else {
            match self.infer_types(op, &args, site) {
                Ok(types) => self.add(op, args, types),
                // A `reject` may well be something that no rule lowers.
                Err(Stop::Miss | Stop::Undecided)
                    if self.test_inputs.is_some() && self.nesting.is_empty() =>
                {
                    let node = self.graph.add_node(op, args, [], None);
                    let count = if let Results::Tuple(count) = op.results { count } else { 1 };
                    (0..count).map(|index| node.result(index)).collect()
                }
                Err(stop) => return Err(stop),
            }
        };
        Ok(match (op.results, &results[..]) {
            (Results::One, [tensor]) => Value::Tensor(*tensor),
            _ => Value::list(results),
        })
    }

    fn add(&mut self, op: &Op, args: Vec<Value>, types: Arc<[TensorType]>) -> Tensors {
        if let Some(constants) = self.fold(op, &args, &types) {
            return constants;
        }
        let count = types.len();
        let node = self.graph.add_node(op, args, types, self.origin.clone());
        if self.graph[node].operands().any(|operand| self.from_root.contains(&operand.node)) {
            self.from_root.push(node);
        }
        (0..count).map(|index| node.result(index)).collect()
    }

    fn infer_types(
        &mut self,
        op: &Op,
        args: &[Value],
        site: u64,
    ) -> Result<Arc<[TensorType]>, Stop> {
        let Some((module, function)) = self.rules.book.type_rule(op) else {
            return self.trial_lowering(op, args, site);
        };
        // What a rule has spent is how misses are ranked, so a report gets no short cut.
        let question = Question::new(op, args, self.graph).filter(|_| !self.recording);
        if let Some(known) = question.as_ref().and_then(|q| self.types.get(q, self.graph)) {
            return Ok(known);
        }
        self.looked_at_graph = false;
        let outer = std::mem::replace(&mut self.in_type_rule, true);
        let mut types = self.run(module, *function, args);
        if types == Err(Stop::Miss) {
            let recording = std::mem::replace(&mut self.recording, true);
            types = self.run(module, *function, args);
            self.recording = recording;
            if let Some(miss) = self.miss.take() {
                let call = args.iter().map(|arg| self.show(arg)).join(", ");
                types = Err(self.fault_at(
                    site,
                    format!("it builds an invalid {}({call}): {}", op.name(), miss.brief()),
                ));
            }
        }
        self.in_type_rule = outer;
        let types: Arc<[_]> = types?.items().iter().filter_map(Value::as_type).cloned().collect();
        if let Some(question) = question.filter(|_| !self.looked_at_graph) {
            self.types.insert(question, self.graph, types.clone());
        }
        Ok(types)
    }

    fn trial_lowering(
        &mut self,
        op: &Op,
        args: &[Value],
        site: u64,
    ) -> Result<Arc<[TensorType]>, Stop> {
        let (checkpoint, from_root) = (self.graph.checkpoint(), self.from_root.len());
        let (firings, watch) = (std::mem::take(&mut self.firings), self.watch.take());
        let results = self.lower(op, args.to_vec(), site);
        let types = results.map(|results| {
            results.iter().filter_map(|r| self.graph.known_type(*r)).cloned().collect()
        });
        (self.firings, self.watch) = (firings, watch);
        self.graph.roll_back(checkpoint);
        self.from_root.truncate(from_root);
        types
    }

    fn lower(&mut self, op: &Op, args: Vec<Value>, site: u64) -> Result<Tensors, Stop> {
        if self.nesting.len() > DEEPEST_LOWERING {
            let circle = self.nesting[DEEPEST_LOWERING / 2..]
                .iter()
                .unique()
                .map(|rule| format!("`{rule}`"));
            let message = format!(
                "lowering never ends, because these rules go round in a circle: {}",
                { circle }.join(", ")
            );
            return Err(self.fault_at(site, message));
        }
        let node = self.graph.add_scratch(op, args, Arc::new([]));
        let outer = std::mem::replace(&mut self.lowers_on_the_spot, true);
        let outcome = self.first_match(node, &[Stage::Lower, Stage::Aten]);
        self.lowers_on_the_spot = outer;
        match outcome {
            Outcome::Replaced(rule, results) => {
                self.firings.count(rule);
                Ok(results)
            }
            Outcome::Fault => Err(Stop::Fault),
            Outcome::Missed | Outcome::Unchanged => {
                let cause = self.miss.take();
                self.miss_at(Stop::Miss, site, |_| format!("it needs {}", op.name()));
                if let Some(miss) = &mut self.miss {
                    miss.cause = Some(Box::new(cause.unwrap_or_else(super::Miss::no_rule)));
                }
                Err(Stop::Miss)
            }
        }
    }

    /// The node's results as constants, if it has only constant operands and does not grow them.
    pub(super) fn fold(
        &mut self,
        op: &Op,
        args: &[Value],
        types: &Arc<[TensorType]>,
    ) -> Option<Tensors> {
        op.kernel()?;
        let mut operand_bytes = 0_usize;
        for tensor in args.iter().flat_map(Value::items).filter_map(Value::as_tensor) {
            let constant = self.graph.constant(tensor)?;
            let bytes = constant.ty().byte_count()?;
            if bytes > LARGEST_LITERAL && constant.is_literal() {
                return None;
            }
            operand_bytes = operand_bytes.saturating_add(bytes);
        }
        let result_bytes =
            types.iter().try_fold(0_usize, |sum, ty| sum.checked_add(ty.byte_count()?))?;
        // Twice, so that a weight can be widened or padded.
        let grows = result_bytes > FOLDS_FREELY.max(operand_bytes.saturating_mul(2));
        if grows || op.attributes.no_fold || !args.iter().all(super::builtins::is_known) {
            return None;
        }
        let mut as_constant = |leaf: &Value| match leaf.as_tensor() {
            Some(tensor) => self.graph.constant(tensor).cloned().into(),
            None => leaf.clone(),
        };
        let args: Arc<[Value]> = args.iter().map(|arg| arg.map_leaves(&mut as_constant)).collect();
        let constants =
            (0..types.len()).map(|index| Constant::deferred(op, &args, types, index).ok());
        let constants: Vec<Constant> = constants.collect::<Option<_>>()?;
        if constants.iter().any(Constant::is_literal) {
            self.spent += result_bytes.min(FOLDS_FREELY) / BYTES_PER_STEP;
        }
        Some(constants.into_iter().map(|constant| self.graph.add_constant(constant)).collect())
    }

    pub(super) fn fold_node(&mut self, id: NodeId) -> Option<Tensors> {
        let node = &self.graph[id];
        if node.op().kernel().is_none() || node.operands().any(|t| self.graph.constant(t).is_none())
        {
            return None;
        }
        let (op, args, types) = (node.op().clone(), node.args().to_vec(), node.types().into());
        self.fold(&op, &args, &types)
    }
}
