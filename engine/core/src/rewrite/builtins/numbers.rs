//! Arithmetic on Python's numbers and on run-time sizes.

use circlet_dsl::builtin::Builtin;

use super::{Computed, Trouble, float, size, truth};
use crate::{Size, Value};

const BY_ZERO: Trouble = Trouble::Miss("this divides by zero");

/// Products of sums grow exponentially.
const MOST_TERMS: usize = 256;

pub fn apply(builtin: Builtin, args: &[&Value]) -> Computed {
    use Builtin::*;
    let of_float = |function: fn(f64) -> f64| float(args[0]).map(|x| Value::Float(function(x)));
    let folded = |step: Builtin, first: Option<Value>| {
        let (list, others) = (args[0].items().iter(), args[1..].iter().copied());
        let mut numbers = list.chain(others);
        let first =
            first.or_else(|| numbers.next().cloned()).ok_or(Trouble::Miss("the list is empty"))?;
        numbers.try_fold(first, |so_far, number| binary(step, &so_far, number))
    };
    match builtin {
        Min | Max => folded(builtin, None),
        Sum => folded(Add, Some(0.into())),
        Prod => {
            let mut factors = args[0].items().iter();
            let known =
                factors.try_fold(1_i64, |n, factor| Some(n.saturating_mul(factor.as_int()?)));
            known.map_or_else(|| folded(Multiply, Some(1.into())), |n| Ok(n.into()))
        }
        Negate => binary(Multiply, args[0], &(-1).into()),
        Abs => binary(Max, args[0], &apply(Negate, args)?),
        Less => below(args[0], args[1], false),
        LessOrEqual => below(args[0], args[1], true),
        Greater => below(args[1], args[0], false),
        GreaterOrEqual => below(args[1], args[0], true),
        Sqrt => of_float(f64::sqrt),
        Exp => of_float(f64::exp),
        Log => of_float(f64::ln),
        Pow => Ok(float(args[0])?.powf(float(args[1])?).into()),
        Divide => Ok((float(args[0])? / float(args[1])?).into()),
        Float => match args[0].as_str() {
            Some(text) => {
                text.parse().map(Value::Float).map_err(|_| Trouble::Miss("this is no number"))
            }
            None => of_float(|x| x),
        },
        Floor => whole(args[0], f64::floor),
        Ceil => whole(args[0], f64::ceil),
        Int => whole(args[0], f64::trunc),
        _ => binary(builtin, args[0], args[1]),
    }
}

fn is_float(value: &Value) -> bool {
    matches!(value, Value::Float(_))
}

fn binary(builtin: Builtin, a: &Value, b: &Value) -> Computed {
    if is_float(a) || is_float(b) {
        let (a, b) = (float(a)?, float(b)?);
        return Ok(Value::Float(match builtin {
            Builtin::Add => a + b,
            Builtin::Subtract => a - b,
            Builtin::Multiply => a * b,
            Builtin::Min | Builtin::Max if a.is_nan() || b.is_nan() => f64::NAN,
            Builtin::Min => a.min(b),
            Builtin::Max => a.max(b),
            _ => a - b * (a / b).floor(),
        }));
    }
    let (a, b) = (size(a)?, size(b)?);
    let result = match builtin {
        Builtin::Add => &a + &b,
        Builtin::Subtract => &a - &b,
        Builtin::Multiply => &a * &b,
        Builtin::Min => a.least(&b),
        Builtin::Max => a.greatest(&b),
        Builtin::FloorDiv => a.floor_div(&b).ok_or(BY_ZERO)?,
        _ => a.modulo(&b).ok_or(BY_ZERO)?,
    };
    match &result {
        Size::Symbolic(terms) if terms.len() > MOST_TERMS => {
            Err(Trouble::Miss("the size grows too complicated"))
        }
        _ => Ok(result.into()),
    }
}

fn below(a: &Value, b: &Value, or_equal: bool) -> Computed {
    if is_float(a) || is_float(b) {
        let known = a.as_float().zip(b.as_float());
        return Ok(truth(known.map(|(a, b)| if or_equal { a <= b } else { a < b })));
    }
    let (a, b) = (size(a)?, size(b)?);
    Ok(truth(if or_equal { b.is_below(&a).map(|above| !above) } else { a.is_below(&b) }))
}

fn whole(value: &Value, round: fn(f64) -> f64) -> Computed {
    match value {
        Value::Float(x) if x.is_finite() => Ok((round(*x) as i64).into()),
        Value::Float(_) => Err(Trouble::Miss("this is not finite")),
        _ => size(value).map(Value::Int),
    }
}
