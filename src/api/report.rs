//! What a conversion did.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use circlet_engine::Model;
use itertools::Itertools;

use crate::QuantizationReport;

/// Displays as one summary line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub operators_in: usize,
    pub operators_out: usize,
    /// How many of those each operator has, by names such as `circle.conv_2d`.
    pub operator_counts: BTreeMap<String, usize>,
    /// How often each rule fired, a lowering of what another rule built included.
    pub rule_counts: BTreeMap<String, usize>,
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
    pub(crate) fn joined(mut self, other: Report) -> Report {
        for (rule, count) in other.rule_counts {
            *self.rule_counts.entry(rule).or_default() += count;
        }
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

    pub(crate) fn completed(
        self,
        model: &Model,
        written: circlet_circle::Summary,
        start: Instant,
    ) -> Report {
        Report {
            operators_out: written.operators,
            operator_counts: operator_counts(model),
            bytes: written.bytes,
            elapsed: start.elapsed(),
            ..self
        }
    }
}

pub(crate) fn operator_counts(model: &Model) -> BTreeMap<String, usize> {
    let operators = model.graphs.iter().flat_map(|graph| {
        graph
            .live_nodes()
            .map(|id| &graph[id])
            .filter(|node| circlet_circle::is_operator(graph, node))
    });
    operators
        .counts_by(|node| node.op().name())
        .into_iter()
        .map(|(name, count)| (name.into(), count))
        .collect()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Report { operators_in, operators_out, bytes, elapsed, .. } = self;
        write!(f, "{operators_in} operators in, {operators_out} out, {bytes} bytes, {elapsed:.1?}")
    }
}
