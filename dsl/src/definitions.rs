//! The `def`s of a file, for listings.

use itertools::Itertools;

use crate::SourceFile;
use crate::ast::ItemKind;

pub struct Definition {
    pub name: String,
    /// Its name and parameters as they are written, on one line.
    pub signature: String,
    pub doc: String,
    pub for_tests: bool,
}

/// The comment at the top of the file.
pub fn topic(file: &SourceFile) -> String {
    let comments = file.text().lines().map_while(|line| line.strip_prefix("//"));
    let comments = comments.take_while(|text| !text.starts_with('/') && !text.trim().is_empty());
    comments.map(str::trim).join(" ")
}

/// In the order that they are written.
pub fn definitions(file: &SourceFile) -> Vec<Definition> {
    let items = crate::parse::parse(0, file.text()).items.into_iter();
    let defs = items.filter_map(|item| {
        let ItemKind::Def(def) = item.kind else { return None };
        let signature = file.text()[def.head.range()].split_whitespace().join(" ");
        Some(Definition { name: def.name.text, signature, doc: item.doc, for_tests: def.for_tests })
    });
    defs.collect()
}
