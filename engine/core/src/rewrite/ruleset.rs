//! The rules that are switched on, indexed by their root operators.

use circlet_dsl::closest;

use super::{Rule, Rulebook, Stage};
use crate::Op;

/// Which rules to switch on. A family's name stands for all its members.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub target: String,
    /// Opt-in rules to use.
    pub enabled: Vec<String>,
    pub disabled: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no {kind} named `{name}`{}", .suggestion.as_ref().map_or(String::new(), |s| format!("; did you mean `{s}`?")))]
pub struct UnknownRule {
    kind: &'static str,
    name: String,
    suggestion: Option<String>,
}

fn require<'a>(
    kind: &'static str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), UnknownRule> {
    if known.clone().any(|known| known == name) {
        return Ok(());
    }
    Err(UnknownRule {
        kind,
        name: name.to_owned(),
        suggestion: closest(name, known).map(Into::into),
    })
}

impl Rulebook {
    /// The rules with this name or in this family. There is at least one.
    pub fn rules_called(&self, name: &str) -> Result<Vec<&Rule>, UnknownRule> {
        require("rule", name, self.rules().iter().flat_map(|rule| [rule.family(), rule.name()]))?;
        Ok(self.rules().iter().filter(|rule| rule.is_called(name)).collect())
    }
}

pub struct RuleSet<'a> {
    pub(super) book: &'a Rulebook,
    /// Sorted by root and stage, and else in the book's order.
    rules: Vec<&'a Rule>,
    /// Where the rules of each [`slot`] start, and where the last ones end.
    starts: Vec<u32>,
    depths: [usize; Stage::ALL.len()],
}

fn slot(root: &Op, stage: Stage) -> Option<usize> {
    Some(root.index()? * Stage::ALL.len() + stage as usize)
}

impl<'a> RuleSet<'a> {
    pub fn new(book: &'a Rulebook, selection: &Selection) -> Result<RuleSet<'a>, UnknownRule> {
        let Selection { target, enabled, disabled } = selection;
        for name in enabled.iter().chain(disabled) {
            book.rules_called(name)?;
        }
        if !target.is_empty() {
            let targets: Vec<&str> = book.rules().iter().flat_map(Rule::targets).collect();
            require("target", target, targets.into_iter())?;
        }
        let is_on = |rule: &&Rule| {
            let among = |names: &[String]| names.iter().any(|name| rule.is_called(name));
            let on_target = rule.targets().next().is_none() || rule.targets().any(|t| t == target);
            on_target && (!rule.attributes().opt_in || among(enabled)) && !among(disabled)
        };
        let mut rules: Vec<&Rule> = book.rules().iter().filter(is_on).collect();
        rules.sort_by_cached_key(|rule| slot(rule.root(), rule.stage()));
        let mut starts = vec![0; book.ops().iter().len() * Stage::ALL.len() + 1];
        let mut depths = [0; Stage::ALL.len()];
        for rule in &rules {
            starts[slot(rule.root(), rule.stage()).expect("a root is declared") + 1] += 1;
            let depth = &mut depths[rule.stage() as usize];
            *depth = rule.decl.depth.max(*depth);
        }
        (1..starts.len()).for_each(|slot| starts[slot] += starts[slot - 1]);
        Ok(RuleSet { book, rules, starts, depths })
    }

    pub fn book(&self) -> &'a Rulebook {
        self.book
    }

    /// The rules of a stage that start at `op`, in the order that they are tried.
    pub fn rooted_at(&self, op: &Op, stage: Stage) -> impl Iterator<Item = &'a Rule> + use<'_, 'a> {
        let rules = match slot(op, stage).and_then(|slot| self.starts.get(slot..slot + 2)) {
            Some(&[start, end]) => &self.rules[start as usize..end as usize],
            _ => &[],
        };
        rules.iter().copied()
    }

    /// How many operators deep the stage's patterns look.
    pub(super) fn depth_of(&self, stage: Stage) -> usize {
        self.depths[stage as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a Rule> {
        self.rules.iter().copied()
    }
}
