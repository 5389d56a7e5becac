//! Why a rule did not fire.

use std::collections::BTreeSet;
use std::fmt::Write;

use circlet_dsl::closest;
use circlet_engine::Model;
use circlet_engine::rewrite::{Sighting, Standing, Watch};
use itertools::Itertools;

use crate::{Converter, Error, Rule, Stage};

/// How many nodes are shown for each kind of outcome.
const SHOWN: usize = 3;

/// What is gathered about one rule while a model is rewritten.
pub struct Onlooker {
    pub watch: Watch,
    /// The operators that the model held as each stage began.
    operators: Vec<(Stage, BTreeSet<String>)>,
}

impl Onlooker {
    pub fn stage_begins(&mut self, stage: Stage, model: &Model) {
        let ops = model
            .graphs
            .iter()
            .flat_map(|graph| graph.operations().into_iter().map(|node| graph[node].op()));
        self.operators.push((stage, ops.unique().map(|op| op.name().to_owned()).collect()));
    }

    /// For a rule that was never tried.
    fn absence(&self, rule: &Rule, roots: &[&str]) -> String {
        let holds = |names: &BTreeSet<String>| roots.iter().any(|root| names.contains(*root));
        let stages = self
            .operators
            .iter()
            .filter(|(_, names)| holds(names))
            .map(|(stage, _)| *stage)
            .collect_vec();
        let stage = rule.stage();
        let own =
            self.operators.iter().filter(|(other, _)| *other == stage).flat_map(|(_, names)| names);
        let why = if stages.contains(&stage) && rule.is_parameterised() {
            "no transpose lies next to one".into()
        } else if stages.contains(&stage) {
            "each one is folded, merged or removed before its turn".into()
        } else if let Some(last) = stages.iter().rfind(|other| **other < stage) {
            format!("the model has it until the `{last}` stage, which replaces it")
        } else if let Some(first) = stages.first() {
            format!("the model has it only from the `{first}` stage on")
        } else if let Some(similar) = closest(roots[0], own.map(String::as_str)) {
            format!("the model never has it, but has {similar}")
        } else {
            format!("the model never has it; `circlet show --after {stage}` prints what it has")
        };
        format!("the `{stage}` stage meets no {}: {why}", roots.iter().take(SHOWN).join(" or "))
    }
}

fn nodes(count: usize) -> String {
    if count == 1 { "1 node".into() } else { format!("{count} nodes") }
}

impl Converter {
    /// Rewrites `model`, and tells where the rule or family `name` fired, and why it did not elsewhere.
    pub fn explain(&self, mut model: Model, name: &str) -> Result<String, Error> {
        let rule_set = self.rule_set()?;
        let rules = rule_set.book().rules_called(name)?;
        let rule = rules[0];
        if !rule_set.iter().any(|active| active.is_called(name)) {
            let why = match rule.targets().join(" or ") {
                _ if self.options.disable.iter().any(|off| rule.is_called(off)) => {
                    "--disable switches it off".into()
                }
                _ if self.options.exact && !rule.attributes().opt_in && rule.trades_exactness() => {
                    "--exact switches it off".into()
                }
                _ if rule_set.target().standing_of(rule) != Standing::Lacked => {
                    format!("it is opt-in; add --enable {name}")
                }
                targets
                    if targets.is_empty() || rule.targets().contains(&&*self.options.target) =>
                {
                    format!("the target {} goes without it", self.options.target)
                }
                targets => format!("it is only for --target {targets}"),
            };
            return Ok(format!("{name} is never tried: {why}\n"));
        }
        let mut onlooker = Onlooker { watch: Watch::new(name), operators: Vec::new() };
        self.rewrite_before(&mut model, Stage::Sizes, Some(&mut onlooker), None)?;

        let sightings = &onlooker.watch.sightings;
        if sightings.is_empty() {
            let roots = rules.iter().map(|rule| rule.root().name()).unique().collect_vec();
            return Ok(format!(
                "{name} is never tried, because {}\n",
                onlooker.absence(rule, &roots)
            ));
        }
        let fired = sightings.iter().filter_map(|(node, seen)| match seen {
            Sighting::Fired(others) => Some(std::iter::once(node).chain(others).collect_vec()),
            _ => None,
        });
        let fired = fired.collect_vec();
        let mut text = format!("{name} fired on {}\n", nodes(fired.iter().flatten().count()));
        for roots in fired.iter().take(SHOWN) {
            writeln!(text, "    {}", roots.iter().join("\n      with ")).ok();
        }

        let taken = sightings.iter().filter_map(|(node, seen)| match seen {
            Sighting::Taken(by) => Some((by, node)),
            _ => None,
        });
        for (by, group) in taken.into_group_map().into_iter().sorted() {
            writeln!(
                text,
                "\n`{by}` comes earlier, and took {}, such as {}",
                nodes(group.len()),
                group[0]
            )
            .ok();
        }
        // A node is tried again whenever its surroundings change.
        let fired: BTreeSet<&str> = fired.into_iter().flatten().map(String::as_str).collect();
        let misses = onlooker.watch.misses().into_iter().filter(|(node, _)| !fired.contains(node));
        let misses = misses.unique_by(|(node, _)| *node).collect_vec();
        let kinds = misses.iter().unique_by(|(_, miss)| miss.brief()).take(SHOWN).collect_vec();
        for (node, miss) in &kinds {
            writeln!(text, "\n{}", miss.render(&format!("{name} did not fire on {node}"))).ok();
        }
        if misses.len() > kinds.len() {
            writeln!(
                text,
                "\nIt also missed on {} more, where it got no further.",
                nodes(misses.len() - kinds.len())
            )
            .ok();
        }
        Ok(text)
    }
}
