//! What a conversion did.

use std::fmt;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::QuantizationReport;

/// Displays as one summary line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub operators_in: usize,
    pub operators_out: usize,
    /// The size of the Circle file.
    pub bytes: u64,
    pub elapsed: Duration,
    /// What the target will not run, or what is computed otherwise than the model asks.
    pub warnings: Vec<String>,
    /// What the quantiser did, if it was asked to.
    pub quantization: Option<QuantizationReport>,
}

impl Report {
    /// Takes in what another program, or another part of the way, has added.
    pub(crate) fn joined(self, other: Report) -> Report {
        Report {
            operators_in: self.operators_in + other.operators_in,
            warnings: self.warnings.into_iter().chain(other.warnings).unique().collect(),
            quantization: self
                .quantization
                .into_iter()
                .chain(other.quantization)
                .reduce(QuantizationReport::joined),
            ..self
        }
    }

    pub(crate) fn completed(self, written: circlet_circle::Summary, start: Instant) -> Report {
        Report {
            operators_out: written.operators,
            bytes: written.bytes,
            elapsed: start.elapsed(),
            ..self
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Report { operators_in, operators_out, bytes, elapsed, .. } = self;
        write!(f, "{operators_in} operators in, {operators_out} out, {bytes} bytes, {elapsed:.1?}")
    }
}
