//! The Rust types that hold a tensor's elements, and conversion between them.

use std::fmt;

use bytemuck::Pod;
use half::{bf16, f16};

use crate::Scalar;

/// One element of any type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    pub fn as_f64(self) -> f64 {
        f64::from_number(self)
    }

    /// False for an integer beyond the range of an integer type.
    #[doc(hidden)]
    pub fn fits(self, scalar: Scalar) -> bool {
        match (self, scalar.integer_range()) {
            (Number::Int(n), Some((least, most))) => (least..=most).contains(&n),
            _ => true,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Int(n) => write!(f, "{n}"),
            Number::Float(x) if f64::from(*x as f32) == *x => write!(f, "{:?}", *x as f32),
            Number::Float(x) => write!(f, "{x:?}"),
        }
    }
}

/// A Rust type that holds elements. `bool` is held as `u8`, and 4-bit integers as bytes.
pub trait Element: Pod + PartialOrd + Default + Send + Sync {
    /// The element type that this Rust type is made for.
    const NATIVE: Scalar;

    fn to_number(self) -> Number;
    /// Converts as C does: floats truncate towards zero, and integers wrap.
    fn from_number(number: Number) -> Self;
}

macro_rules! elements {
    ($($T:ty as $scalar:ident: $to:expr, $from_int:expr, $from_float:expr;)*) => {$(
        impl Element for $T {
            const NATIVE: Scalar = Scalar::$scalar;

            #[inline]
            fn to_number(self) -> Number {
                $to(self)
            }

            #[inline]
            fn from_number(number: Number) -> Self {
                match number {
                    Number::Int(n) => $from_int(n),
                    Number::Float(x) => $from_float(x),
                }
            }
        }
    )*};
    (integers: $($T:ty as $scalar:ident),*) => {
        elements! { $($T as $scalar: |n| Number::Int(n as i64), |n| n as $T, |x| x as i64 as $T;)* }
    };
}

elements!(integers: u8 as U8, u16 as U16, u32 as U32, u64 as U64);
elements!(integers: i8 as I8, i16 as I16, i32 as I32, i64 as I64);
elements! {
    f16 as F16: |x: f16| Number::Float(x.to_f32().into()), |n| f16::from_f32(n as f32), |x| f16::from_f32(x as f32);
    bf16 as Bf16: |x: bf16| Number::Float(x.to_f32().into()), |n| bf16::from_f32(n as f32), |x| bf16::from_f32(x as f32);
    f32 as F32: |x: f32| Number::Float(x.into()), |n| n as f32, |x| x as f32;
    f64 as F64: Number::Float, |n| n as f64, |x| x;
}

/// Evaluates `$body` with `$T` naming the [`Element`] type that holds `$scalar`.
#[macro_export]
macro_rules! with_element {
    ($scalar:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@arms $scalar, $T, $body;
            [U16] u16, [U32] u32, [U64] u64, [I4 I8] i8, [I16] i16, [I32] i32, [I64] i64,
            [F16] $crate::f16, [Bf16] $crate::bf16, [F32] f32, [F64] f64)
    };
    (@arms $scalar:expr, $T:ident, $body:expr; $([$($variant:ident)*] $element:ty),*) => {
        match $scalar {
            $($($crate::Scalar::$variant)|* => {
                type $T = $element;
                $body
            })*
            _ => {
                type $T = u8;
                $body
            }
        }
    };
}
