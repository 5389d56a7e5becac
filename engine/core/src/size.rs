//! Integers that may be known only at run time.
//!
//! A size is a polynomial over symbols, with floor division, `min` and `max` as opaque factors.
//! Every polynomial is kept in one normal form, so equal sizes compare equal.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

use itertools::Itertools;

mod bounds;

/// An unknown integer.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    pub name: String,
    pub min: i64,
    pub max: i64,
    /// Its value in the example that the model was exported with.
    pub hint: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    Symbol(Arc<Symbol>),
    FloorDiv(Size, Size),
    Min(Size, Size),
    Max(Size, Size),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    pub factors: Vec<Atom>,
    pub coefficient: i64,
}

/// Arithmetic saturates, as PyTorch spells "to the end" `i64::MAX`.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Size {
    Known(i64),
    #[doc(hidden)]
    Symbolic(Arc<Vec<Term>>),
}

impl Size {
    #[doc(hidden)]
    pub fn symbol(symbol: Symbol) -> Size {
        Size::atom(Atom::Symbol(Arc::new(symbol)))
    }

    fn atom(atom: Atom) -> Size {
        Size::Symbolic(Arc::new(vec![Term { factors: vec![atom], coefficient: 1 }]))
    }

    fn from_terms(terms: impl IntoIterator<Item = Term>) -> Size {
        let mut sums = BTreeMap::<Vec<Atom>, i64>::new();
        for Term { mut factors, coefficient } in terms {
            factors.sort();
            let sum = sums.entry(factors).or_default();
            *sum = sum.saturating_add(coefficient);
        }
        let terms: Vec<Term> = (sums.into_iter().rev())
            .filter(|(_, coefficient)| *coefficient != 0)
            .map(|(factors, coefficient)| Term { factors, coefficient })
            .collect();
        match &terms[..] {
            [] => Size::Known(0),
            [term] if term.factors.is_empty() => Size::Known(term.coefficient),
            _ => Size::Symbolic(Arc::new(terms)),
        }
    }

    #[doc(hidden)]
    pub fn terms(&self) -> Vec<Term> {
        match self {
            Size::Known(0) => vec![],
            Size::Known(n) => vec![Term { factors: vec![], coefficient: *n }],
            Size::Symbolic(terms) => terms.to_vec(),
        }
    }

    pub fn known(&self) -> Option<i64> {
        match self {
            Size::Known(n) => Some(*n),
            Size::Symbolic(_) => None,
        }
    }

    /// Each symbol, as often as it occurs.
    #[doc(hidden)]
    pub fn symbols(&self) -> Vec<Arc<Symbol>> {
        let atoms = self.terms().into_iter().flat_map(|term| term.factors);
        let symbols = atoms.flat_map(|atom| match atom {
            Atom::Symbol(symbol) => vec![symbol],
            Atom::FloorDiv(a, b) | Atom::Min(a, b) | Atom::Max(a, b) => {
                [a.symbols(), b.symbols()].concat()
            }
        });
        symbols.collect()
    }

    /// The last operation that computes this size, and its operands. A number or a symbol has none.
    pub(crate) fn parts(&self) -> Option<(&'static str, Size, Size)> {
        let mut terms = self.terms();
        let last = terms.pop()?;
        if !terms.is_empty() {
            return Some(("+", Size::from_terms(terms), Size::from_terms([last])));
        }
        let product = |factors: &[Atom]| {
            Size::from_terms([Term { factors: factors.to_vec(), coefficient: 1 }])
        };
        match (&last.factors[..], last.coefficient) {
            ([], _) | ([Atom::Symbol(_)], 1) => None,
            ([Atom::FloorDiv(a, b)], 1) => Some(("div", a.clone(), b.clone())),
            ([Atom::Min(a, b)], 1) => Some(("min", a.clone(), b.clone())),
            ([Atom::Max(a, b)], 1) => Some(("max", a.clone(), b.clone())),
            ([others @ .., atom], 1) => Some(("*", product(others), Size::atom(atom.clone()))),
            (factors, coefficient) => Some(("*", product(factors), coefficient.into())),
        }
    }

    /// The numbers for which `self` is `scale * other + offset`, if neither size is known.
    pub(crate) fn scale_and_offset(&self, other: &Size) -> Option<(i64, i64)> {
        let (Size::Symbolic(ours), Size::Symbolic(theirs)) = (self, other) else { return None };
        let scale = ours[0].coefficient.checked_div(theirs[0].coefficient)?;
        Some((scale, (self - &(other * &scale.into())).known()?))
    }

    /// The value at the exported example's sizes.
    pub fn hint(&self) -> Option<i64> {
        self.substitute(&|symbol| symbol.hint.map(Size::Known))?.known()
    }

    /// Replaces the symbols that `value_of` knows. `None` if that divides by zero.
    #[doc(hidden)]
    pub fn substitute(&self, value_of: &dyn Fn(&Symbol) -> Option<Size>) -> Option<Size> {
        let Size::Symbolic(terms) = self else { return Some(self.clone()) };
        let mut sum = Size::Known(0);
        for term in terms.iter() {
            let mut product = Size::Known(term.coefficient);
            for atom in &term.factors {
                let factor = match atom {
                    Atom::Symbol(s) => value_of(s).unwrap_or_else(|| Size::atom(atom.clone())),
                    Atom::FloorDiv(a, b) => {
                        a.substitute(value_of)?.floor_div(&b.substitute(value_of)?)?
                    }
                    Atom::Min(a, b) => a.substitute(value_of)?.least(&b.substitute(value_of)?),
                    Atom::Max(a, b) => a.substitute(value_of)?.greatest(&b.substitute(value_of)?),
                };
                product = &product * &factor;
            }
            sum = &sum + &product;
        }
        Some(sum)
    }

    /// Python's `//`. `None` if the divisor is zero.
    pub fn floor_div(&self, divisor: &Size) -> Option<Size> {
        match (self, divisor) {
            (_, Size::Known(0)) => None,
            (Size::Known(a), Size::Known(b)) => {
                let rounded_up = a.wrapping_rem(*b) != 0 && (*a < 0) != (*b < 0);
                Some(Size::Known(a.saturating_div(*b) - i64::from(rounded_up)))
            }
            (_, Size::Known(b)) if *b < 0 => (-self).floor_div(&-divisor),
            (_, Size::Known(b)) => Some(self.floor_div_by_positive(*b)),
            _ => Some(
                self.exact_quotient(divisor)
                    .unwrap_or_else(|| Size::atom(Atom::FloorDiv(self.clone(), divisor.clone()))),
            ),
        }
    }

    /// Takes whole multiples of the divisor out, and leaves the rest under the division.
    fn floor_div_by_positive(&self, divisor: i64) -> Size {
        let part = |of: fn(i64, i64) -> i64| {
            let terms = self.terms().into_iter();
            Size::from_terms(terms.map(|t| Term { coefficient: of(t.coefficient, divisor), ..t }))
        };
        let (whole, rest) = (part(i64::div_euclid), part(i64::rem_euclid));
        if rest.is_below(&divisor.into()) == Some(true) && rest.bounds().0 >= 0 {
            return whole;
        }
        let variable = rest.terms().into_iter().filter(|term| !term.factors.is_empty());
        let common = variable.fold(divisor, |common, term| gcd(common, term.coefficient));
        let reduced = rest.terms().into_iter();
        let rest =
            Size::from_terms(reduced.map(|t| Term { coefficient: t.coefficient / common, ..t }));
        &whole + &Size::atom(Atom::FloorDiv(rest, Size::Known(divisor / common)))
    }

    /// Polynomial long division, where it leaves no remainder.
    fn exact_quotient(&self, divisor: &Size) -> Option<Size> {
        let leading = |size: &Size| {
            size.terms().into_iter().max_by_key(|term| (term.factors.len(), term.factors.clone()))
        };
        let by = leading(divisor)?;
        let (mut quotient, mut rest) = (Size::Known(0), self.clone());
        for _ in 0..64 {
            let Some(mut term) = leading(&rest) else { return Some(quotient) };
            for factor in &by.factors {
                term.factors.remove(term.factors.iter().position(|f| f == factor)?);
            }
            if term.coefficient.checked_rem(by.coefficient)? != 0 {
                return None;
            }
            term.coefficient /= by.coefficient;
            let step = Size::from_terms([term]);
            rest = &rest - &(&step * divisor);
            quotient = &quotient + &step;
        }
        None
    }

    /// Python's `%`. `None` if the divisor is zero.
    pub fn modulo(&self, divisor: &Size) -> Option<Size> {
        if let (Size::Known(a), Size::Known(b @ 1..)) = (self, divisor) {
            return Some(Size::Known(a.rem_euclid(*b)));
        }
        Some(self - &(divisor * &self.floor_div(divisor)?))
    }

    pub fn least(&self, other: &Size) -> Size {
        match self.ordered_with(other) {
            Some((low, _)) => low.clone(),
            None => Size::atom(Atom::Min(self.min(other).clone(), self.max(other).clone())),
        }
    }

    pub fn greatest(&self, other: &Size) -> Size {
        match self.ordered_with(other) {
            Some((_, high)) => high.clone(),
            None => Size::atom(Atom::Max(self.min(other).clone(), self.max(other).clone())),
        }
    }

    fn ordered_with<'a>(&'a self, other: &'a Size) -> Option<(&'a Size, &'a Size)> {
        let mut orders = [(self, other), (other, self)].into_iter();
        orders.find(|(low, high)| high.is_below(low) == Some(false))
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl From<i64> for Size {
    fn from(n: i64) -> Size {
        Size::Known(n)
    }
}

impl Add for &Size {
    type Output = Size;
    fn add(self, other: &Size) -> Size {
        match (self, other) {
            (Size::Known(a), Size::Known(b)) => Size::Known(a.saturating_add(*b)),
            _ => Size::from_terms(self.terms().into_iter().chain(other.terms())),
        }
    }
}

impl Mul for &Size {
    type Output = Size;
    fn mul(self, other: &Size) -> Size {
        if let (Size::Known(a), Size::Known(b)) = (self, other) {
            return Size::Known(a.saturating_mul(*b));
        }
        let pairs = self.terms().into_iter().cartesian_product(other.terms());
        Size::from_terms(pairs.map(|(a, b)| Term {
            factors: [a.factors, b.factors].concat(),
            coefficient: a.coefficient.saturating_mul(b.coefficient),
        }))
    }
}

impl Neg for &Size {
    type Output = Size;
    fn neg(self) -> Size {
        self * &Size::Known(-1)
    }
}

impl Sub for &Size {
    type Output = Size;
    fn sub(self, other: &Size) -> Size {
        match (self, other) {
            (Size::Known(a), Size::Known(b)) => Size::Known(a.saturating_sub(*b)),
            _ => self + &-other,
        }
    }
}

impl<'a> std::iter::Product<&'a Size> for Size {
    fn product<I: Iterator<Item = &'a Size>>(sizes: I) -> Size {
        sizes.fold(Size::Known(1), |product, size| &product * size)
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Atom::Symbol(symbol) => write!(f, "${}", symbol.name),
            Atom::FloorDiv(a, b) => write!(f, "div({a}, {b})"),
            Atom::Min(a, b) => write!(f, "min({a}, {b})"),
            Atom::Max(a, b) => write!(f, "max({a}, {b})"),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let terms = match self {
            Size::Known(n) => return write!(f, "{n}"),
            Size::Symbolic(terms) => terms,
        };
        for (index, Term { factors, coefficient }) in terms.iter().enumerate() {
            f.write_str(match (index, *coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            })?;
            match (coefficient.unsigned_abs(), factors.iter().join(" * ")) {
                (n, _) if factors.is_empty() => write!(f, "{n}")?,
                (1, product) => f.write_str(&product)?,
                (n, product) => write!(f, "{n} * {product}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
