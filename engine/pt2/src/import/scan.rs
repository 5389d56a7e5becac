//! `scan` and `map`. Their bodies are imported in place, between operators whose rules make the loop.

use circlet_engine::{Constant, Tensor, TensorType, Value};

use super::{Builder, Scope, paired};
use crate::error::{Error, Result};
use crate::schema::{self, Item, flattened};

/// The operands of a `scan`. A `map` has no state.
pub struct Scanned<'a> {
    pub state: Vec<Item<'a>>,
    pub sequences: Vec<Item<'a>>,
    pub others: Vec<Item<'a>>,
}

impl<'a> Builder<'a, '_> {
    pub(super) fn scan(
        &mut self,
        scope: &mut Scope<'a>,
        body: &'a schema::Graph,
        operands: Scanned<'a>,
        outputs: &[Item<'a>],
    ) -> Result<bool> {
        let (origin, name) = (self.origin.clone(), Value::from(self.cx.source_operators as i64));
        let [state, sequences] = [
            self.as_tensors(scope, &operands.state)?,
            self.as_tensors(scope, &operands.sequences)?,
        ];
        let count =
            sequences.first().and_then(|sequence| self.graph.ty(*sequence).shape.first().cloned());
        let count =
            count.ok_or_else(|| Error::Damaged("a scan has nothing to go through".into()))?;
        let zero =
            self.graph.add_constant(Constant::from_vec(&[], vec![0_i32]).expect("there is one"));
        let carried =
            (0_i64..).zip([zero].into_iter().chain(state.clone())).map(|(place, first)| {
                let named =
                    [("first", first.into()), ("name", name.clone()), ("place", place.into())];
                self.build("core.carried", &named, self.graph.ty(first).clone())
            });
        let mut carried: Vec<Tensor> = carried.collect();
        let step = carried.remove(0);
        let mut given = carried.clone();
        for sequence in sequences {
            let ty = self.graph.ty(sequence);
            let row = TensorType::new(ty.dtype.clone(), ty.shape.iter().skip(1).cloned());
            given.push(self.build(
                "circle.gather",
                &[("input", sequence.into()), ("indices", step.into()), ("axis", 0_i64.into())],
                row,
            ));
        }
        given.extend(self.as_tensors(scope, &operands.others)?);

        let (mut inner, inputs, draws) =
            (Scope::new(body, scope.autocast), flattened(&body.inputs), self.cx.draws);
        for (input, tensor) in paired(inputs.clone(), given, "inputs")? {
            // A number has its formula in the body too.
            if inner.is_tensor(input) {
                self.define(&mut inner, input, tensor)?;
            }
        }
        self.nodes(&mut inner)?;
        let results = self.as_tensors(&inner, &flattened(&body.outputs))?;
        let is_written = inputs
            .into_iter()
            .filter_map(|input| inner.cell(input))
            .any(|cell| self.memory.is_written(cell));
        let flaw = match () {
            () if is_written => Some("a body writes to its operand; clone() that first"),
            () if self.cx.draws > draws => {
                Some("a body draws random numbers; draw them before the loop")
            }
            () => (results.len() != outputs.len() || results.len() < state.len())
                .then_some("a body's results are not the operator's"),
        };
        let (next, rows) = results.split_at(state.len().min(results.len()));
        let [carried, next, rows] =
            [&carried[..], next, rows].map(|tensors| Value::list(tensors.iter().copied()));
        let named = vec![
            ("name", name),
            ("count", count.into()),
            ("step", step.into()),
            ("state", carried),
            ("next", next),
            ("rows", rows),
        ];
        self.origin = origin;
        self.add_control(scope, "core.scan", named, outputs, &[], flaw)
    }
}
