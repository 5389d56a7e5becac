//! The conditions on sizes under which PyTorch exported a model, which are Python expressions.

use itertools::Itertools;

/// A guard that holds at each of these sizes is taken to hold always. Smaller ones meet the guards
/// that only keep a size, or a stride-th of it, from being 1.
const TRIED: [i64; 18] =
    [33, 34, 35, 36, 37, 38, 39, 40, 45, 47, 48, 63, 64, 97, 128, 224, 257, 1001];
const SHOWN: usize = 2;
const DEEPEST: usize = 64;

/// Operators from the loosest to the tightest.
const LEVELS: [&[&str]; 3] = [&["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["*", "//", "%"]];

enum Expression<'a> {
    Number(i64),
    /// As in `L['x'].size()[2]`.
    Size(&'a str),
    Binary(&'static str, Box<[Expression<'a>; 2]>),
}

use Expression::{Binary, Number, Size};

/// One line for the guards on remainders that can fail. The others restate the ranges, or that a size is not 1.
pub fn warning<'a>(guards: impl Iterator<Item = &'a str>) -> Option<String> {
    let open = guards.filter(|guard| guard.contains(" % ")).filter_map(|guard| {
        let mut rest = guard;
        match parse(&mut rest, 0, 0).filter(|_| rest.trim().is_empty()) {
            Some(parsed) => (!parsed.always_holds()).then(|| parsed.spelt(0)),
            None => Some(guard.to_owned()),
        }
    });
    let open = open.unique().sorted_by_key(String::len).collect_vec();
    let more = open
        .len()
        .checked_sub(SHOWN + 1)
        .map_or(String::new(), |n| format!(", and {} more such", n + 1));
    let shown = open.iter().take(SHOWN).join(" and ").replace(char::is_control, " ");
    (!open.is_empty()).then(|| {
        format!(
            "PyTorch exported the model only for sizes where {shown}{more}; nothing checks that"
        )
    })
}

fn take(rest: &mut &str, token: &str) -> bool {
    rest.trim_start().strip_prefix(token).map(|after| *rest = after).is_some()
}

fn parse<'a>(rest: &mut &'a str, level: usize, depth: usize) -> Option<Expression<'a>> {
    let Some(operators) = LEVELS.get(level) else { return atom(rest, depth) };
    let mut left = parse(rest, level + 1, depth)?;
    for _ in 0..DEEPEST {
        let Some(operator) = operators.iter().find(|operator| take(rest, operator)) else {
            return Some(left);
        };
        left = Binary(operator, Box::new([left, parse(rest, level + 1, depth)?]));
    }
    None
}

fn atom<'a>(rest: &mut &'a str, depth: usize) -> Option<Expression<'a>> {
    if depth < DEEPEST && take(rest, "(") {
        return parse(rest, 0, depth + 1).filter(|_| take(rest, ")"));
    }
    let text = rest.trim_start();
    let (atom, end) = if text.starts_with("L[") {
        let axis = text.find(".size()[")?;
        let end = axis + text[axis..].find(']')? + 1;
        (Size(&text[..end]), end)
    } else {
        let end = text
            .char_indices()
            .find(|(at, c)| !(c.is_ascii_digit() || (*at, *c) == (0, '-')))
            .map_or(text.len(), |(at, _)| at);
        (Number(text[..end].parse().ok()?), end)
    };
    *rest = &text[end..];
    Some(atom)
}

impl<'a> Expression<'a> {
    fn sizes(&self) -> Vec<&'a str> {
        match self {
            Number(_) => vec![],
            Size(name) => vec![name],
            Binary(_, operands) => operands.iter().flat_map(Expression::sizes).unique().collect(),
        }
    }

    fn value(&self, size: &dyn Fn(&str) -> i64) -> Option<i64> {
        let (operator, a, b) = match self {
            Number(n) => return Some(*n),
            Size(name) => return Some(size(name)),
            Binary(operator, operands) => {
                (*operator, operands[0].value(size)?, operands[1].value(size)?)
            }
        };
        match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "//" => (b > 0).then(|| a.div_euclid(b)),
            "%" => (b > 0).then(|| a.rem_euclid(b)),
            "!=" => Some((a != b).into()),
            _ => Some(
                (operator.contains('<') && a < b
                    || operator.contains('>') && a > b
                    || operator.contains('=') && a == b)
                    .into(),
            ),
        }
    }

    fn always_holds(&self) -> bool {
        let sizes = self.sizes();
        (0..TRIED.len()).cartesian_product(0..TRIED.len()).all(|(first, stride)| {
            let size = |name: &str| {
                TRIED[(first + stride * sizes.iter().position(|own| *own == name).unwrap_or(0))
                    % TRIED.len()]
            };
            self.value(&size) != Some(0)
        })
    }

    /// In parentheses if it is looser than that level.
    fn spelt(&self, level: usize) -> String {
        match self {
            Number(n) => n.to_string(),
            Size(name) => {
                name[2..].replace(".size()", ".shape").replace('\'', "").replacen(']', "", 1)
            }
            Binary(operator, operands) => {
                let own =
                    LEVELS.iter().position(|operators| operators.contains(operator)).unwrap_or(0);
                let text = match (*operator, &**operands) {
                    ("+", [Number(n @ ..0), other]) => {
                        format!("{} - {}", other.spelt(own), n.unsigned_abs())
                    }
                    (_, [a, b]) => format!("{} {operator} {}", a.spelt(own), b.spelt(own + 1)),
                };
                if own < level { format!("({text})") } else { text }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::warning;

    #[test]
    fn what_always_holds_is_dropped_and_the_rest_is_one_line() {
        let always = "((768 + 768*L['x'].size()[1]) % (1 + L['x'].size()[1])) == 0";
        assert_eq!(warning([always].into_iter()), None);
        let odd = "(((-1) + L['args'][0].size()[2]) % 2) == 0";
        assert_eq!(
            warning([always, odd, odd].into_iter()).unwrap(),
            "PyTorch exported the model only for sizes where (args[0].shape[2] - 1) % 2 == 0; nothing checks that"
        );
    }
}
