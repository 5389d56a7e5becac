//! The step that calls a built-in function.

use std::sync::Arc;

use circlet_dsl::Span;
use circlet_dsl::builtin::Builtin;
use itertools::Itertools;
use smallvec::SmallVec;

use super::builtins::{self, Trouble};
use super::context::Step;
use super::{Context, Handle, Stop};
use crate::Value;

/// What adding an item to a list costs of an attempt's budget. It keeps the longest list near 100 MB,
/// even as it is moved to grow.
const APPEND_COST: usize = 12;

/// Reading this many items of a list costs one step.
const ITEMS_PER_STEP: usize = 8;

impl Context<'_> {
    /// The commonest calls on plain values are answered here, without copying their arguments.
    #[doc(hidden)]
    pub fn builtin(&mut self, builtin: Builtin, args: &[Handle], site: u64) -> Step<Handle> {
        use Builtin::*;
        let value = match *args {
            [list, more] if matches!(builtin, Append | Extend) => {
                return self.grow(list, more, builtin == Extend, site);
            }
            _ if self.recording => None,
            [a] => match (builtin, self.get(a)) {
                (Maybe | Proved, Value::Bool(_)) => return Ok(a),
                (Not, Value::Bool(holds)) => Some(Value::Bool(!holds)),
                (Len, Value::List(items)) => Some(Value::from(items.len() as i64)),
                (Shape | Rank | DType, Value::Tensor(tensor)) => {
                    self.graph.known_type(*tensor).map(|ty| match builtin {
                        Shape => self.shapes.list(&ty.shape),
                        Rank => Value::from(ty.rank() as i64),
                        _ => Value::DType(ty.dtype.clone()),
                    })
                }
                _ => None,
            },
            [a, b] => match (builtin, self.get(a), self.get(b)) {
                (And, Value::Bool(true), _) | (Or, Value::Bool(false), _) => return Ok(b),
                (Item, Value::List(items), index) => {
                    index.as_int().and_then(|i| items.get(usize::try_from(i).ok()?)).cloned()
                }
                (Equal | NotEqual, a, b) if a.items().len() < ITEMS_PER_STEP => {
                    builtins::equal(a, b).map(|equal| Value::Bool(equal == (builtin == Equal)))
                }
                (_, a, b) => a.as_int().zip(b.as_int()).and_then(|(a, b)| on_ints(builtin, a, b)),
            },
            _ => None,
        };
        let Some(value) = value else { return self.any_builtin(builtin, args, site) };
        self.spend(1, site)?;
        Ok(self.hold(value))
    }

    #[inline(never)]
    fn any_builtin(&mut self, builtin: Builtin, args: &[Handle], site: u64) -> Step<Handle> {
        use Builtin::*;
        self.looked_at_graph |= matches!(
            builtin,
            Values | AllEqual | UsedOnce | Results | SourceOf | SizesVary | Constant
        );
        let mut values = SmallVec::<[&Value; 8]>::new();
        args.iter().for_each(|arg| values.push(self.get(*arg)));
        let read: usize = match builtin {
            Len | Item | Slice | List => 0,
            _ => values.iter().map(|value| value.items().len()).sum(),
        };
        let result = match builtin {
            Constant | Inputs | Within | Weights | Symbol => {
                let values: Vec<Value> = values.into_iter().cloned().collect();
                self.make(builtin, &values)
            }
            SourceOf => builtins::source_of({ values }[0], self.graph, &self.from_root),
            _ => builtins::apply(builtin, &{ values }, self.graph),
        };
        let value = result.map_err(|trouble| self.stop_for(trouble, args, site))?;
        if self.recording {
            self.note_comparison(builtin, args, &value, site);
        }
        let new_items = value.as_list().filter(|_| builtin != Item).map_or(0, <[Value]>::len);
        self.spend(1 + read / ITEMS_PER_STEP + 4 * new_items, site)?;
        Ok(self.hold(value))
    }

    #[cold]
    fn stop_for(&mut self, trouble: Trouble, args: &[Handle], site: u64) -> Stop {
        let (stop, why) = match trouble {
            Trouble::Miss(why) => (Stop::Miss, why),
            Trouble::Symbolic => {
                (Stop::Undecided, "this needs a number that is known only at run time")
            }
            Trouble::Fault(why) => return self.fault_at(site, why),
        };
        self.miss_at(stop, site, |cx| {
            format!("{why}: {}", args.iter().map(|arg| cx.show(cx.get(*arg))).join(", "))
        })
    }

    #[cold]
    fn note_comparison(&mut self, builtin: Builtin, args: &[Handle], result: &Value, site: u64) {
        let relation = match builtin {
            Builtin::Equal => "is not",
            Builtin::NotEqual => "equals",
            Builtin::Less => "is not less than",
            Builtin::LessOrEqual => "is more than",
            Builtin::Greater => "is not more than",
            Builtin::GreaterOrEqual => "is less than",
            _ => return,
        };
        let [a, b] = [0, 1].map(|index| self.show(self.get(args[index])));
        self.comparison = match result {
            Value::Bool(true) => None,
            Value::Bool(false) => Some((Span(site), format!("{a} {relation} {b}"))),
            _ => Some((Span(site), format!("{a} {} {b}", builtin.spelling().unwrap_or_default()))),
        };
    }

    fn grow(&mut self, list: Handle, more: Handle, spread: bool, site: u64) -> Step<Handle> {
        let more = self.get(more).clone();
        let more = if spread { more.items() } else { std::slice::from_ref(&more) };
        self.spend(APPEND_COST * more.len(), site)?;
        if let Value::List(items) = &mut self.values[list.0 as usize] {
            Arc::make_mut(items).extend_from_slice(more);
        }
        Ok(list)
    }
}

#[inline]
fn on_ints(builtin: Builtin, a: i64, b: i64) -> Option<Value> {
    Some(match builtin {
        Builtin::Add => a.saturating_add(b).into(),
        Builtin::Subtract => a.saturating_sub(b).into(),
        Builtin::Multiply => a.saturating_mul(b).into(),
        Builtin::Less => (a < b).into(),
        Builtin::LessOrEqual => (a <= b).into(),
        Builtin::Greater => (a > b).into(),
        Builtin::GreaterOrEqual => (a >= b).into(),
        _ => return None,
    })
}
