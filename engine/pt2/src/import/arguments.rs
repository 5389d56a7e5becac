//! The arguments of a source node, as values of the graph.

use circlet_engine::{Tensor, Value};

use super::{Builder, CellId, Scope};
use crate::error::Result;
use crate::schema::{self, Argument, Input, Item, Kind};

#[derive(Default)]
pub struct Call<'a> {
    pub named: Vec<(&'a str, Value)>,
    /// The cell behind each tensor, after the place of its argument in `named`.
    cells: Vec<(usize, CellId)>,
    /// The tensors that stand for complex ones.
    pub pairs: Vec<Tensor>,
    pub has_float8: bool,
    /// Why the operator is unsupported, whatever it is.
    pub flaw: Option<&'static str>,
}

impl Call<'_> {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.named.iter().position(|(given, _)| *given == name)
    }

    pub fn cells_of(&self, position: usize) -> impl Iterator<Item = CellId> {
        self.cells.iter().filter(move |(at, _)| *at == position).map(|(_, cell)| *cell)
    }

    pub fn tensor_count(&self) -> usize {
        self.cells.len()
    }

    /// Makes the first argument, a tensor, another one.
    pub fn replace_first(&mut self, cell: CellId, value: Value) {
        (self.cells[0].1, self.named[0].1) = (cell, value);
    }

    /// Notes a flaw, and gives a stand-in for the value that has it.
    pub fn flawed(&mut self, flaw: &'static str) -> Value {
        self.flaw.get_or_insert(flaw);
        Value::Undecided
    }
}

impl<'a> Builder<'a, '_> {
    pub(super) fn call(&mut self, scope: &Scope<'a>, inputs: &[Input<'a>]) -> Result<Call<'a>> {
        let mut call = Call { named: Vec::with_capacity(inputs.len()), ..Call::default() };
        for input in inputs {
            let value = self.argument(scope, input.arg, &mut call)?;
            call.named.push((input.name, value));
        }
        Ok(call)
    }

    pub(super) fn item(&mut self, scope: &Scope<'a>, item: Item, call: &mut Call) -> Result<Value> {
        match (item, scope.cell(item)) {
            (_, Some(cell)) => {
                call.flaw = call.flaw.or(self.memory.meta(cell).flaw);
                call.cells.push((call.named.len(), cell));
                let tensor = self.read(cell);
                match self.memory.meta(cell).kind {
                    Kind::Complex => call.pairs.push(tensor),
                    Kind::Float8(_) => call.has_float8 = true,
                    Kind::Plain => {}
                }
                Ok(tensor.into())
            }
            (Item::Name(name), None) => self.number(scope, name, call),
            (Item::Literal(literal), None) => self.argument(scope, literal, call),
        }
    }

    fn argument(&mut self, scope: &Scope<'a>, arg: &Argument, call: &mut Call) -> Result<Value> {
        Ok(match arg {
            Argument::None(_) | Argument::Graph { .. } => Value::None,
            Argument::Bool(b) => (*b).into(),
            Argument::Bools(items) => Value::list(items.iter().copied()),
            Argument::Int(n) => (*n).into(),
            Argument::Ints(items) => Value::list(items.iter().copied()),
            Argument::Float(x) => x.get().into(),
            Argument::Floats(items) => Value::list(items.iter().map(|x| x.get())),
            Argument::String(text) => (**text).into(),
            Argument::DType(dtype) => {
                schema::scalar(*dtype).map_or_else(|flaw| call.flawed(flaw), Value::from)
            }
            Argument::Tensor(schema::Named { name }) | Argument::Symbolic(name) => {
                self.item(scope, Item::Name(name), call)?
            }
            Argument::Either(inner) => self.argument(scope, inner, call)?,
            Argument::Tensors(_) | Argument::List(_) => {
                let items = arg.items().into_iter().map(|item| self.item(scope, item, call));
                Value::list(items.collect::<Result<Vec<_>>>()?)
            }
            Argument::Complex { real, imag } => self.complex_number([real.get(), imag.get()], call),
            Argument::Other(_) => call.flawed("an argument is of a kind that rules cannot take"),
        })
    }
}
