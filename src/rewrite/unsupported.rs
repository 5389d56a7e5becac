//! One report of every operator that a model has and Circlet cannot convert.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use circlet_engine::{Node, Origin};

/// How many places are shown for each operator.
const PLACES_SHOWN: usize = 3;

/// The operators in the order that the model first uses them.
#[derive(Clone, Debug, Default)]
pub struct Unsupported {
    operators: Vec<UnsupportedOperator>,
    positions: HashMap<(String, String), usize>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnsupportedOperator {
    pub name: String,
    pub reason: String,
    /// How many nodes there are of this operator with this reason.
    pub count: usize,
    /// The first few modules and source lines that they came from.
    pub places: Vec<String>,
}

impl Unsupported {
    pub fn operators(&self) -> &[UnsupportedOperator] {
        &self.operators
    }

    pub(crate) fn add(&mut self, name: &str, reason: &str, node: &Node) {
        let (name, reason) = (name.to_owned(), reason.to_owned());
        let position =
            *self.positions.entry((name.clone(), reason.clone())).or_insert(self.operators.len());
        if position == self.operators.len() {
            self.operators.push(UnsupportedOperator { name, reason, count: 0, places: vec![] });
        }
        let UnsupportedOperator { count, places, .. } = &mut self.operators[position];
        *count += 1;
        let place = node.origin().and_then(place_of).filter(|place| !places.contains(place));
        places.extend(place.filter(|_| places.len() < PLACES_SHOWN));
    }
}

pub(crate) fn place_of(origin: &Arc<Origin>) -> Option<String> {
    let parts = [("in ", &origin.module), ("at ", &origin.location), ("", &origin.code)];
    let parts = parts.iter().filter(|(_, text)| !text.is_empty()).map(|(word, text)| match *word {
        "" => format!("`{}`", printable(text)),
        _ => format!("{word}{}", printable(text)),
    });
    Some(parts.collect::<Vec<_>>().join(", ")).filter(|place| !place.is_empty())
}

/// Text from a model, with nothing in it that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    let escaped =
        |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(escaped).collect()
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.operators.len() {
            1 => writeln!(f, "1 operator cannot be converted")?,
            count => writeln!(f, "{count} operators cannot be converted")?,
        }
        for UnsupportedOperator { name, reason, count, places } in &self.operators {
            let nodes = if *count == 1 { "node" } else { "nodes" };
            writeln!(f, "\n{} ({count} {nodes}): {}", printable(name), printable(reason))?;
            places.iter().try_for_each(|place| writeln!(f, "    {place}"))?;
        }
        write!(f, "\nA rule of your own can lower an operator: see --rules, and docs/tutorial.md.")
    }
}
