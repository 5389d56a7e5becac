//! What a rule built for one node, in a form that builds the same for another.

use smallvec::SmallVec;

use super::recorder::{Event, Making};
use crate::rewrite::replacement::Tensors;
use crate::rewrite::{Context, Rule, build};
use crate::{Graph, NodeId, Op, Tensor, TensorType, Value};

/// The node's operands, and then the results of each line so far.
type Slots = SmallVec<[Tensor; 32]>;

pub struct Script<'a> {
    operand_types: Vec<TensorType>,
    lines: Vec<Line>,
    result_slots: Vec<usize>,
    fired: Vec<&'a Rule>,
    /// What the rule spent of its budget.
    cost: usize,
}

struct Line {
    making: Making,
    /// In place of the tensors among its arguments.
    operand_slots: Vec<usize>,
    /// The operator and the type of each result, which the rule may have gone on to look at.
    results: Vec<(Op, TensorType)>,
}

fn slots_of(tensors: impl Iterator<Item = Tensor>, slots: &Slots) -> Option<Vec<usize>> {
    tensors.map(|tensor| slots.iter().position(|held| *held == tensor)).collect()
}

/// Otherwise two slots hold one tensor by chance, and a rule can tell.
fn is_fresh(tensor: Tensor, node: NodeId, slots: &Slots) -> bool {
    tensor.node != node && !slots.contains(&tensor)
}

impl<'a> Script<'a> {
    /// `None` if the events cannot be told in terms of the node's operands alone.
    pub fn new(
        graph: &Graph,
        node: NodeId,
        events: &[Event<'a>],
        results: &[Tensor],
        cost: usize,
    ) -> Option<Script<'a>> {
        let mut slots: Slots = graph[node].operands().collect();
        let operand_types = slots.iter().map(|operand| graph.ty(*operand).clone()).collect();
        let (mut lines, mut fired) = (Vec::<Line>::new(), Vec::new());
        for event in events {
            match event {
                Event::Fired(rule) => fired.push(*rule),
                Event::Made(making, _) if lines.iter().any(|line| line.making == *making) => {}
                Event::Made(making, made) => {
                    made.iter().all(|tensor| is_fresh(*tensor, node, &slots)).then_some(())?;
                    lines.push(Line::new(graph, making, made, &slots)?);
                    slots.extend_from_slice(made);
                }
            }
        }
        let result_slots = slots_of(results.iter().copied(), &slots)?;
        Some(Script { operand_types, lines, result_slots, fired, cost })
    }

    /// `None` if the rule might have gone another way for `node`.
    pub(super) fn build(&self, cx: &mut Context<'a>, node: NodeId) -> Option<Tensors> {
        let mut slots: Slots = cx.graph[node].operands().collect();
        // The planner has chosen this very script, and since then has changed only how the operands
        // are computed.
        let is_chosen = cx.mode().cancels.is_some();
        if is_chosen && !slots.iter().map(|slot| cx.graph.ty(*slot)).eq(&self.operand_types) {
            return None;
        }
        for line in &self.lines {
            let made = line.make(cx, &slots);
            let is_as_before = |(tensor, (op, ty)): (&Tensor, &(Op, TensorType))| {
                is_fresh(*tensor, node, &slots)
                    && cx.graph[tensor.node].op() == op
                    && cx.graph.ty(*tensor) == ty
            };
            (is_chosen || made.iter().zip(&line.results).all(is_as_before)).then_some(())?;
            slots.extend_from_slice(&made);
        }
        Some(self.result_slots.iter().map(|slot| slots[*slot]).collect())
    }

    /// Spends and counts as the rule did.
    pub(super) fn account(&self, cx: &mut Context<'a>) {
        cx.frame.spent = cx.frame.spent.saturating_add(self.cost);
        self.fired.iter().for_each(|rule| build::count_lowering(cx, rule));
    }
}

impl Line {
    fn new(graph: &Graph, making: &Making, made: &[Tensor], slots: &Slots) -> Option<Line> {
        let args = if let Making::Call { args, .. } = making { &args[..] } else { &[] };
        let operands = args.iter().flat_map(Value::items).filter_map(Value::as_tensor);
        let describe = |made: &Tensor| (graph[made.node].op().clone(), graph.ty(*made).clone());
        Some(Line {
            making: making.clone(),
            operand_slots: slots_of(operands, slots)?,
            results: made.iter().map(describe).collect(),
        })
    }

    fn make(&self, cx: &mut Context, slots: &Slots) -> Tensors {
        let (op, args, types) = match &self.making {
            Making::Call { op, args, types } => (op, args, types),
            Making::Constant(constant) => {
                return Tensors::from_elem(build::constant(cx, constant.clone()), 1);
            }
        };
        let mut operands = self.operand_slots.iter().map(|slot| Value::Tensor(slots[*slot]));
        let mut filled = |item: &Value| {
            item.as_tensor().and_then(|_| operands.next()).unwrap_or_else(|| item.clone())
        };
        let filled_arg = |arg: &Value| match arg.as_list() {
            Some(items) if items.iter().any(|item| item.as_tensor().is_some()) => {
                Value::list(items.iter().map(&mut filled))
            }
            _ => filled(arg),
        };
        build::add(cx, op, args.iter().map(filled_arg).collect(), types.clone())
    }
}
