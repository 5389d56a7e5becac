//! Working on Circle files that anyone wrote.

mod extract;
mod optimize;
mod typing;
mod verify;

use std::path::Path;

use circlet_circle::{Admit, Reading};
use circlet_engine::Bytes;
use circlet_engine::rewrite::{Firings, Rewriter, RuleSet};
use itertools::Itertools;
pub use verify::Findings;

use crate::graph::{Graph, Model};
use crate::{Converter, Error, Stage};

impl Converter {
    /// Reads the `bytes` of the file at `path`.
    fn read_circle(&self, path: &Path, bytes: Bytes, admit: Admit) -> Result<Reading, Error> {
        circlet_circle::read_with(bytes, self.book.ops(), admit)
            .map_err(|why| Error::about(path)(Error::Input(why.into())))
    }
}

/// Applies only the target's rules for outputs.
fn adapt_outputs(graph: &mut Graph, rules: &RuleSet) -> Result<Firings, Error> {
    let mut rewriter = Rewriter::new(graph, rules);
    rewriter
        .rewrite_outputs(crate::rewrite::pipeline::op(rules, "core.output"), Stage::Legalize)?;
    Ok(rewriter.take_firings())
}

/// How many nodes there are of each operator that passes through, as in `2 RESHAPE`.
pub fn undeclared(model: &Model) -> Vec<String> {
    let ops = model.graphs.iter().flat_map(|g| g.operations().into_iter().map(move |n| g[n].op()));
    let names = ops.filter(|op| !op.is_declared()).map(|op| op.name()).sorted();
    names.dedup_with_count().map(|(count, name)| format!("{count} {name}")).collect()
}
