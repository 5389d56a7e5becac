//! What is said when a rule misses, or is wrong.

use std::fmt;
use std::sync::Arc;

use circlet_dsl::{Diagnostic, Span};
use itertools::Itertools;

use super::Rule;
use super::rulebook::Module;
use crate::Node;

#[derive(Clone)]
pub(super) struct Place {
    pub module: Arc<Module>,
    pub span: Span,
}

impl Place {
    pub fn of_rule(rule: &Rule) -> Option<Place> {
        Some(Place { module: rule.module()?.clone(), span: rule.body.decl().span })
    }

    fn render(place: &Option<Place>, title: &str, label: &str) -> String {
        match place {
            Some(Place { module, span }) => {
                Diagnostic::new(*span, title).label(label).render_note(&module.tables.files)
            }
            None => format!("{title}: {label}"),
        }
    }
}

/// The step at which a rule missed, and the values that it saw.
#[derive(Clone)]
pub struct Miss {
    rule: String,
    place: Option<Place>,
    detail: String,
    /// The guard's own `else "…"`.
    pub(super) reason: Option<String>,
    /// Why an operator that the rule built could not be lowered.
    pub(super) cause: Option<Box<Miss>>,
    progress: usize,
}

impl Miss {
    pub(super) fn new(place: Option<Place>, detail: String, progress: usize) -> Miss {
        Miss { rule: String::new(), place, detail, reason: None, cause: None, progress }
    }

    pub(super) fn no_rule() -> Miss {
        Miss::new(None, "no rule lowers it".into(), 0)
    }

    pub(super) fn of_rule(self, rule: &Rule, progress_at_start: usize) -> Miss {
        let progress = self.progress.saturating_sub(progress_at_start);
        Miss { rule: rule.name().to_owned(), progress, ..self }
    }

    /// Among several misses, the one to tell: one with a reason, then the one that got furthest.
    pub(super) fn merit(&self) -> (bool, usize) {
        (self.reason.is_some() || self.cause.is_some(), self.progress)
    }

    /// One line: the author's reason if there is one, or else the failing text and its values.
    pub fn brief(&self) -> String {
        match (&self.reason, &self.cause, &self.place) {
            (Some(reason), ..) => reason.clone(),
            (_, Some(cause), _) => format!("{}, and {}", self.detail, cause.brief()),
            (_, _, Some(Place { module, span })) => {
                let file = &module.tables.files[span.file()];
                let rule = if self.rule.is_empty() {
                    String::new()
                } else {
                    format!("`{}` misses ", self.rule)
                };
                format!("{rule}at {}:{}: {}", file.path, file.line_of(*span), self.detail)
            }
            _ => self.detail.clone(),
        }
    }

    /// As [`Miss::brief`], but quoting the failing text, so that it stays the same when lines move.
    pub fn quoted(&self) -> String {
        match (&self.reason, &self.cause, &self.place) {
            (Some(reason), ..) => reason.clone(),
            (_, Some(cause), _) => format!("{}, and {}", self.detail, cause.quoted()),
            (_, _, Some(Place { module, span })) => {
                let text = &module.tables.files[span.file()].text()[span.range()];
                format!("`{}`: {}", text.split_whitespace().join(" "), self.detail)
            }
            _ => self.detail.clone(),
        }
    }

    /// The failing line, labelled with its values, under `title`.
    pub fn render(&self, title: &str) -> String {
        let label = match &self.reason {
            Some(reason) => format!("{reason} ({})", self.detail),
            None => self.detail.clone(),
        };
        let own = Place::render(&self.place, title, &label);
        match &self.cause {
            Some(cause) if cause.rule.is_empty() => format!("{own}\nand {}", cause.detail),
            Some(cause) => format!(
                "{own}\n{}",
                cause.render(&format!("which `{}` does not lower", cause.rule))
            ),
            None => own,
        }
    }
}

/// A rule built an invalid operator, changed its root's type, or ran away.
#[derive(Clone)]
pub struct Fault {
    pub(super) rule: Option<String>,
    pub(super) message: String,
    pub(super) place: Option<Place>,
}

impl Fault {
    /// The innermost rule is the one at fault.
    pub(super) fn blame(&mut self, rule: &Rule) {
        self.rule.get_or_insert_with(|| rule.name().to_owned());
    }

    fn title(&self) -> String {
        self.rule
            .as_ref()
            .map_or("this is wrong".into(), |rule| format!("the rule `{rule}` fails here"))
    }

    pub fn brief(&self) -> String {
        format!("{}: {}", self.title(), self.message)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Place::render(&self.place, &self.title(), &self.message))
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.brief())
    }
}

impl std::error::Error for Fault {}

/// What happened on one node at which a watched rule starts.
#[derive(Clone)]
pub enum Sighting {
    /// With the other nodes that it replaced.
    Fired(Vec<String>),
    Missed(Miss),
    /// The rule of this name comes earlier, and took the node.
    Taken(String),
}

/// Follows one rule, or one family, through a conversion.
pub struct Watch {
    rule: String,
    /// Each with a description of its node, in the order that they happened.
    pub sightings: Vec<(String, Sighting)>,
}

impl Watch {
    pub fn new(rule: &str) -> Watch {
        Watch { rule: rule.to_owned(), sightings: Vec::new() }
    }

    /// The misses with their nodes, those that got furthest first.
    pub fn misses(&self) -> Vec<(&str, &Miss)> {
        let misses = self.sightings.iter().filter_map(|(node, sighting)| match sighting {
            Sighting::Missed(miss) => Some((&**node, miss)),
            _ => None,
        });
        let mut misses: Vec<_> = misses.collect();
        misses.sort_by_key(|(_, miss)| std::cmp::Reverse(miss.progress));
        misses
    }

    pub(super) fn follows(&self, rule: &Rule) -> bool {
        rule.is_called(&self.rule)
    }

    pub(super) fn saw_miss(&mut self, miss: Miss, node: &Node) {
        self.sightings.push((node.to_string(), Sighting::Missed(miss)));
    }

    pub(super) fn saw_firing<'r, 'n>(
        &mut self,
        rule: &Rule,
        mut untried: impl Iterator<Item = &'r Rule>,
        roots: impl Iterator<Item = &'n Node>,
    ) {
        let mut roots = roots.map(Node::to_string);
        let first = roots.next().unwrap_or_default();
        if self.follows(rule) {
            self.sightings.push((first, Sighting::Fired(roots.collect())));
        } else if untried.any(|other| self.follows(other)) {
            self.sightings.push((first, Sighting::Taken(rule.name().to_owned())));
        }
    }
}
