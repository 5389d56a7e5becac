//! What a rule says of its numbers, which is what the check holds it to.

use circlet_engine::attribute::RuleAttributes;

use crate::Stage;

#[derive(Clone, Copy, Default)]
pub struct Claim {
    /// It holds only while nothing overflows or underflows, and no number is NaN.
    pub finite: bool,
    /// It holds only up to rounding.
    pub rounds: bool,
    /// The error that an approximation allows itself, for results up to 1; beyond that, in proportion.
    pub within: f64,
    pub within_steps: f64,
    /// Its reference has steps of its own, which overflow in other places.
    pub is_lowering: bool,
}

impl Claim {
    /// A rule that implements an operator rounds in its own way, as any kernel for it would.
    pub fn of(attributes: &RuleAttributes, stage: Stage) -> Claim {
        let implements = attributes.implements(stage);
        Claim {
            finite: attributes.finite,
            rounds: implements || attributes.is_inexact() || attributes.within_steps.is_some(),
            within: attributes.within.unwrap_or(0.0),
            is_lowering: stage == Stage::Lower,
            within_steps: attributes.within_steps.unwrap_or(0.0),
        }
    }
}
