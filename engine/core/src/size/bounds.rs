//! What can be proved about sizes from their symbols' ranges.

use super::{Atom, Size, Term};

/// How many `min`, `max` and divisions one proof may open. Each can double its work.
const PROOF_DEPTH: usize = 6;

impl Size {
    /// Whether `self < other` for every value of the symbols; `None` if that is not known.
    pub fn is_below(&self, other: &Size) -> Option<bool> {
        if let (Size::Known(a), Size::Known(b)) = (self, other) {
            return Some(a < b);
        }
        let (ours, theirs) = (self.bounds(), other.bounds());
        if ours.1 < theirs.0 || ours.0 >= theirs.1 {
            return Some(ours.1 < theirs.0);
        }
        let gap = other - self;
        if (&gap - &Size::Known(1)).is_never_negative(PROOF_DEPTH) {
            Some(true)
        } else {
            (-&gap).is_never_negative(PROOF_DEPTH).then_some(false)
        }
    }

    /// Whether `self == other` for every value of the symbols; `None` if that is not known.
    pub fn equals(&self, other: &Size) -> Option<bool> {
        if self == other {
            return Some(true);
        }
        match (self.is_below(other), other.is_below(self)) {
            (Some(true), _) | (_, Some(true)) => Some(false),
            (Some(false), Some(false)) => Some(true),
            _ => None,
        }
    }

    /// A range that holds every value that this size can take.
    #[doc(hidden)]
    pub fn bounds(&self) -> (i128, i128) {
        match self {
            Size::Known(n) => ((*n).into(), (*n).into()),
            Size::Symbolic(terms) => terms.iter().map(Term::bounds).fold((0, 0), |sum, term| {
                (sum.0.saturating_add(term.0), sum.1.saturating_add(term.1))
            }),
        }
    }

    fn is_never_negative(&self, depth: usize) -> bool {
        if self.bounds().0 >= 0 {
            return true;
        }
        let Some(depth) = depth.checked_sub(1) else { return false };
        let holds = |size: Size| size.is_never_negative(depth);
        for term in self.terms() {
            let [atom] = &term.factors[..] else { continue };
            let scale = Size::Known(term.coefficient);
            let rest = self - &Size::from_terms([term.clone()]);
            let with = |size: &Size| &rest + &(&scale * size);
            return match (atom, term.coefficient > 0) {
                (Atom::Min(a, b), true) | (Atom::Max(a, b), false) => {
                    holds(with(a)) && holds(with(b))
                }
                (Atom::Min(a, b), false) | (Atom::Max(a, b), true) => {
                    holds(with(a)) || holds(with(b))
                }
                // With q = a div b, b * q lies between a - (b - 1) and a. The size is whole, so it
                // is enough that b times it stays above -b.
                (Atom::FloorDiv(a, b @ Size::Known(_)), positive) => {
                    let slack = b - &Size::Known(1);
                    let worst = if positive { a - &slack } else { a.clone() };
                    holds(&(&(b * &rest) + &(&scale * &worst)) + &slack)
                }
                _ => continue,
            };
        }
        self.counted_from_minimums().is_some_and(|shifted| shifted.bounds().0 >= 0)
    }

    /// Restates each symbol as its minimum plus an offset, which shows that `n * m - n >= 0`.
    fn counted_from_minimums(&self) -> Option<Size> {
        self.substitute(&|symbol| {
            let offset = super::Symbol {
                name: symbol.name.clone(),
                min: 0,
                max: symbol.max.checked_sub(symbol.min)?,
                hint: None,
            };
            Some(&Size::symbol(offset) + &Size::Known(symbol.min))
        })
    }
}

impl Term {
    fn bounds(&self) -> (i128, i128) {
        let start = (self.coefficient.into(), self.coefficient.into());
        (self.factors.iter())
            .fold(start, |so_far, atom| extremes(so_far, atom.bounds(), i128::saturating_mul))
    }
}

impl Atom {
    fn bounds(&self) -> (i128, i128) {
        match self {
            Atom::Symbol(symbol) => (symbol.min.into(), symbol.max.into()),
            Atom::Min(a, b) => extremes(a.bounds(), b.bounds(), i128::min),
            Atom::Max(a, b) => extremes(a.bounds(), b.bounds(), i128::max),
            Atom::FloorDiv(a, b) => match b.bounds() {
                (low @ 0.., high) => {
                    extremes(a.bounds(), (low.max(1), high.max(1)), i128::div_euclid)
                }
                _ => (i64::MIN.into(), i64::MAX.into()),
            },
        }
    }
}

/// The range of a function that is monotonic in each argument.
fn extremes(a: (i128, i128), b: (i128, i128), f: fn(i128, i128) -> i128) -> (i128, i128) {
    let corners = [f(a.0, b.0), f(a.0, b.1), f(a.1, b.0), f(a.1, b.1)];
    corners.into_iter().fold((i128::MAX, i128::MIN), |(low, high), c| (low.min(c), high.max(c)))
}
