//! What the log says about stages and firings.

use std::time::Instant;

use anstyle::AnsiColor;
use circlet_engine::rewrite::Firings;
use circlet_engine::{Graph, Model};
use itertools::Itertools;
use similar::{ChangeTag, TextDiff};
use tracing::Level;

use crate::Stage;

/// The state of a model when a stage began, if anyone is listening.
pub struct StageLog {
    stage: Stage,
    start: Instant,
    before: Option<(usize, usize)>,
}

/// Its operators, and the bytes of its constants.
fn measure(model: &Model) -> (usize, usize) {
    let nodes = model
        .graphs
        .iter()
        .flat_map(|graph| graph.order().into_iter().map(move |node| &graph[node]));
    nodes.fold((0, 0), |(operators, bytes), node| {
        let own = node.constant().and_then(|constant| constant.ty().byte_count());
        (operators + usize::from(node.is_operation()), bytes + own.unwrap_or(0))
    })
}

impl StageLog {
    pub fn start(stage: Stage, model: &Model) -> StageLog {
        let before = tracing::enabled!(Level::INFO).then(|| measure(model));
        StageLog { stage, start: Instant::now(), before }
    }

    pub fn finish(self, model: &Model, firings: &[Firings]) {
        let Some((operators, bytes)) = self.before else { return };
        let (stage, elapsed, after) = (self.stage, self.start.elapsed(), measure(model));
        let growth = after.1 as i128 - bytes as i128;
        tracing::info!(
            "{stage}: {elapsed:.1?}, {operators} -> {} operators, constants {growth:+} bytes",
            after.0
        );
        let counts = firings.iter().flat_map(Firings::iter).into_grouping_map().sum();
        for (rule, count) in
            counts.into_iter().sorted_by_key(|(rule, count)| (std::cmp::Reverse(*count), *rule))
        {
            tracing::info!("{count:>8} {rule}");
        }
    }
}

/// Logs a diff of the graph after each change, at the most detailed level.
pub fn diff_logger(graph: &Graph) -> Option<impl FnMut(&str, &Graph) + use<>> {
    let text = |graph: &Graph| circlet_engine::text::Names::by_identity(graph).to_string();
    let mut before = tracing::enabled!(Level::DEBUG).then(|| text(graph))?;
    Some(move |cause: &str, graph: &Graph| {
        let after = text(graph);
        let diff = TextDiff::from_lines(&before, &after);
        let lines = diff.iter_all_changes().filter_map(|change| {
            let (sign, colour) = match change.tag() {
                ChangeTag::Equal => return None,
                ChangeTag::Delete => ('-', AnsiColor::Red.on_default()),
                ChangeTag::Insert => ('+', AnsiColor::Green.on_default()),
            };
            Some(format!("{colour}{sign} {}{colour:#}", change.value().trim_end()))
        });
        tracing::debug!("{cause}\n{}", { lines }.join("\n"));
        before = after;
    })
}
