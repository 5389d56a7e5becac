//! Higher-order operators: regions that are inlined, and control flow whose bodies become graphs.

use std::sync::Arc;

use circlet_engine::{Constant, Port, Scalar, Size, Tensor, TensorType, Value};
use itertools::izip;

use super::scan::Scanned;
use super::{Builder, Scope, paired};
use crate::error::Result;
use crate::schema::{self, Argument, Item, Node, flattened};
use crate::symbols::Quantity;

/// What a body receives for one operand.
enum Operand {
    Input(TensorType),
    /// Rules can only fold and reorder the weights that they see.
    Constant(Constant),
    /// A number whose formula, which the body has too, comes to a constant.
    Known,
    /// An input that the source's bodies lack, and nothing reads.
    Spare(TensorType),
}

impl<'a> Builder<'a, '_> {
    /// Imports a higher-order operator, and tells whether the node is one that we know.
    pub(super) fn control(
        &mut self,
        scope: &mut Scope<'a>,
        target: &str,
        node: &Node<'a>,
        outputs: &[Item<'a>],
    ) -> Result<bool> {
        use Argument::{Bool, Graph, String};
        let Some(name) = target.strip_prefix("higher_order.") else { return Ok(false) };
        let arguments: Vec<&Argument> = node.inputs.iter().map(|input| input.arg).collect();
        let items = |arguments: &[&'a Argument]| flattened(arguments.iter().copied());
        match (name, &arguments[..]) {
            ("wrap_with_set_grad_enabled", [_, Graph { graph }, operands @ ..]) => {
                self.inline(scope, Scope::new(graph, scope.autocast), items(operands), outputs)?;
            }
            (
                "wrap_with_autocast",
                [String(device), _, Bool(on), _, Graph { graph }, rest @ ..],
            ) => {
                // A region for another device leaves the CPU's tensors alone.
                let autocast = if &**device == "cpu" { *on } else { scope.autocast };
                if *on && &**device != "cpu" && self.has_half_floats(graph)? {
                    let operands = self.as_tensors(scope, &items(rest))?;
                    let named = vec![("operands", Value::list(operands))];
                    let reason = "its casts are implicit; call run_decompositions() on the program";
                    return self.add_control(scope, target, named, outputs, &[], Some(reason));
                }
                self.inline(scope, Scope::new(graph, autocast), items(rest), outputs)?;
            }
            ("cond", [pred, Graph { graph: yes }, Graph { graph: no }, operands]) => {
                let [pred] = pred.items()[..] else { return Ok(false) };
                let Some(holds) = self.decided(scope, pred) else {
                    let pred = self.as_tensor(scope, pred)?;
                    let pred = self.cast(pred, &Scalar::Bool.into());
                    let pred = self.without_axes(pred);
                    let (mut tensors, mut operands) =
                        self.operands(scope, &[], &operands.items())?;
                    // ONE's importer refuses an IF with nothing to pass on.
                    if tensors.is_empty() {
                        tensors.push(pred);
                        operands.push(Operand::Spare(self.graph.ty(pred).clone()));
                    }
                    let ([yes, no], flaw) = self.bodies(scope, [yes, no], &operands, outputs, 0)?;
                    let named = vec![
                        ("condition", pred.into()),
                        ("inputs", Value::list(tensors)),
                        ("if_true", yes),
                        ("if_false", no),
                    ];
                    return self.add_control(scope, "circle.cond", named, outputs, &[], flaw);
                };
                let taken = Scope::new(if holds { yes } else { no }, scope.autocast);
                self.inline(scope, taken, operands.items(), outputs)?;
            }
            ("while_loop", [Graph { graph: cond }, Graph { graph: body }, carried, extra]) => {
                let (carried, extra) = (listed(carried), listed(extra));
                let (tensors, operands) = self.operands(scope, &carried, &extra)?;
                // Circle's loop carries everything that its bodies read.
                let unchanged = &tensors[carried.len()..];
                let ([cond, body], flaw) =
                    self.bodies(scope, [cond, body], &operands, outputs, unchanged.len())?;
                let named =
                    vec![("inputs", Value::list(tensors.clone())), ("cond", cond), ("body", body)];
                return self.add_control(
                    scope,
                    "circle.while_loop",
                    named,
                    outputs,
                    unchanged,
                    flaw,
                );
            }
            ("scan", [Graph { graph }, state, sequences, others]) => {
                let [state, sequences, others] =
                    [state, sequences, others].map(|list| listed(list));
                return self.scan(scope, graph, Scanned { state, sequences, others }, outputs);
            }
            ("map_impl", [Graph { graph }, sequences, others]) => {
                let [sequences, others] = [sequences, others].map(|list| listed(list));
                return self.scan(
                    scope,
                    graph,
                    Scanned { state: vec![], sequences, others },
                    outputs,
                );
            }
            ("invoke_subgraph", [Graph { graph }, _, operands @ ..]) => {
                self.inline(scope, Scope::new(graph, scope.autocast), items(operands), outputs)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn inline(
        &mut self,
        outer: &mut Scope<'a>,
        mut inner: Scope<'a>,
        operands: Vec<Item<'a>>,
        outputs: &[Item<'a>],
    ) -> Result<()> {
        let source = inner.source;
        pass(outer, operands, &mut inner, flattened(&source.inputs))?;
        self.nodes(&mut inner)?;
        pass(&inner, flattened(&source.outputs), outer, outputs.to_vec())
    }

    fn has_half_floats(&mut self, region: &'a schema::Graph) -> Result<bool> {
        let scope = Scope::new(region, false);
        for item in flattened(region.nodes.iter().flat_map(|node| node.outputs)) {
            let scalar = self.cx.meta(&scope, item)?.ty().dtype.storage;
            if scalar.is_float() && scalar.bits() == 16 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The value of a condition that is the same at every size.
    fn decided(&self, scope: &Scope<'a>, pred: Item) -> Option<bool> {
        match pred {
            Item::Literal(Argument::Bool(holds)) => Some(*holds),
            Item::Literal(_) => None,
            Item::Name(name) => match self.quantity(scope, name)? {
                Quantity::Positive(size) => Size::Known(0).is_below(&size),
                _ => None,
            },
        }
    }

    pub(super) fn as_tensors(&mut self, scope: &Scope<'a>, items: &[Item]) -> Result<Vec<Tensor>> {
        items.iter().map(|item| self.as_tensor(scope, *item)).collect()
    }

    /// ONE's importer takes a condition of at most one axis.
    fn without_axes(&mut self, condition: Tensor) -> Tensor {
        let (named, ty) = ([("self", condition.into())], TensorType::new(Scalar::Bool, [0_i64; 0]));
        if self.graph.ty(condition).rank() > 1 {
            self.build("aten.squeeze", &named, ty)
        } else {
            condition
        }
    }

    /// The tensors that the node takes, and what its bodies receive. Numbers pass as tensors.
    fn operands(
        &mut self,
        scope: &Scope<'a>,
        changing: &[Item],
        fixed: &[Item],
    ) -> Result<(Vec<Tensor>, Vec<Operand>)> {
        let (mut tensors, mut operands) = (Vec::new(), Vec::new());
        for (index, item) in changing.iter().chain(fixed).enumerate() {
            let (tensor, is_fixed) = (self.as_tensor(scope, *item)?, index >= changing.len());
            let size = self.quantity(scope, name_of(*item)).and_then(Quantity::into_int);
            match (self.graph.constant(tensor), size) {
                (Some(constant), _) if is_fixed => {
                    operands.push(Operand::Constant(constant.clone()))
                }
                (_, Some(Size::Known(_))) if is_fixed => operands.push(Operand::Known),
                _ => {
                    tensors.push(tensor);
                    operands.push(Operand::Input(self.graph.ty(tensor).clone()));
                }
            }
        }
        Ok((tensors, operands))
    }

    /// Both bodies of a node, and why they are unsupported if they are. The second gives its last
    /// `unchanged` inputs back, after the node's `results`.
    fn bodies(
        &mut self,
        scope: &Scope<'a>,
        sources: [&'a schema::Graph; 2],
        operands: &[Operand],
        results: &[Item],
        unchanged: usize,
    ) -> Result<([Value; 2], Option<&'static str>)> {
        let (mut bodies, mut flaw) = ([Value::None, Value::None], None);
        for (source, value, given_back) in izip!(sources, &mut bodies, [0, unchanged]) {
            let (mut body, mut inner) = (Builder::new(self.cx), Scope::new(source, scope.autocast));
            let inputs = flattened(&source.inputs);
            let mut operands = operands.iter().collect::<Vec<_>>();
            if let Some(Operand::Spare(ty)) =
                operands.pop_if(|last| matches!(last, Operand::Spare(_)))
            {
                body.graph.add_input("spare", ty.clone());
            }
            for (input, operand) in paired(inputs.clone(), operands, "inputs")? {
                let tensor = match operand {
                    Operand::Constant(constant) => body.graph.add_constant(constant.clone()),
                    Operand::Input(ty) => body.graph.add_input(name_of(input), ty.clone()),
                    Operand::Known | Operand::Spare(_) => continue,
                };
                body.define(&mut inner, input, tensor)?;
            }
            body.nodes(&mut inner)?;
            let outputs = flattened(&source.outputs).into_iter().map(|output| {
                let tensor = body.as_tensor(&inner, output)?;
                Ok(Port::new(name_of(output), tensor))
            });
            let mut outputs = outputs.collect::<Result<Vec<_>>>()?;
            let ports = body.graph.inputs();
            outputs.extend_from_slice(&ports[ports.len() - given_back..]);
            body.graph.set_outputs(outputs);
            let mut cells = inputs.into_iter().filter_map(|input| inner.cell(input));
            if cells.any(|cell| body.memory.is_written(cell)) {
                flaw = Some("a body writes to its operand; clone() that first");
            }
            *value = Value::Graph(body.index);
            body.finish();
        }
        if flattened(&sources[1].outputs).len() != results.len() {
            flaw = Some("a body's results are not the operator's");
        }
        Ok((bodies, flaw))
    }

    /// Adds a node whose results are `outputs`, and then the `unchanged` tensors again.
    pub(super) fn add_control(
        &mut self,
        scope: &mut Scope<'a>,
        target: &str,
        mut named: Vec<(&str, Value)>,
        outputs: &[Item<'a>],
        unchanged: &[Tensor],
        mut flaw: Option<&'static str>,
    ) -> Result<bool> {
        let mut types = Vec::new();
        for output in outputs {
            let meta = self.cx.meta(scope, *output)?;
            flaw = flaw.or(meta.flaw);
            types.push(meta.ty().clone());
        }
        types.extend(unchanged.iter().map(|tensor| self.graph.ty(*tensor).clone()));
        named.push(("results", Value::list(types.clone())));
        let types: Arc<[TensorType]> = types.into();
        let node = match flaw {
            Some(flaw) => self.refuse(target, &named, types, flaw.into()),
            None => self.build_node(target, &named, types),
        };
        for (index, output) in outputs.iter().enumerate() {
            self.define(scope, *output, node.result(index))?;
        }
        Ok(true)
    }
}

/// The items of a list, whose type the exporter cannot tell if it is empty.
fn listed<'a>(list: &'a Argument) -> Vec<Item<'a>> {
    match list {
        Argument::Ints(items) if items.is_empty() => Vec::new(),
        _ => list.items(),
    }
}

fn name_of(item: Item<'_>) -> &str {
    if let Item::Name(name) = item { name } else { "number" }
}

/// Gives the cells of one scope's items the names that they have in another. A symbolic number
/// needs no cell, as each scope has its formula.
fn pass<'a>(
    from: &Scope,
    items: Vec<Item>,
    to: &mut Scope<'a>,
    names: Vec<Item<'a>>,
) -> Result<()> {
    for (item, name) in paired(items, names, "values for a region")? {
        if let (Some(cell), Item::Name(name)) = (from.cell(item), name) {
            to.cells.insert(name, cell);
        }
    }
    Ok(())
}
