//! Checks every built-in rule, and keeps a snapshot of what it does to its tests.

use std::collections::HashSet;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use circlet::check::{Counts, Report, Suite, Verdict};
use itertools::Itertools;
use walkdir::WalkDir;

const SNAPSHOTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots/patterns");

/// Enough for each rule to fire, in an unoptimised build. `tests/scripts/search` goes deeper.
const SEARCH: usize = 100;

static SUITE: LazyLock<Suite> = LazyLock::new(|| {
    let mut suite = Suite::built_in().unwrap();
    suite.search(SEARCH);
    suite
});
static REPORTS: LazyLock<Vec<Report>> = LazyLock::new(|| SUITE.run());

/// The snapshots of `patterns/lower/pad.pat` are in `patterns/lower/pad/`.
fn folder_of(report: &Report) -> PathBuf {
    let file = report.file.with_extension("");
    Path::new(SNAPSHOTS).join(file.strip_prefix("patterns").unwrap())
}

/// Does not panic, so that one run leaves every changed snapshot for `cargo insta review`.
fn matches_snapshot(folder: &Path, name: &str, text: &str) -> bool {
    let compare = || {
        insta::with_settings!(
            { snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, text) }
        )
    };
    catch_unwind(compare).is_ok()
}

#[test]
fn no_rule_fails_its_check() {
    println!("{}", Counts::of(&REPORTS));
    let failures = REPORTS.iter().map(Report::failures).filter(|text| !text.is_empty());
    let failures = { failures }.join("\n\n");
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn no_rule_gives_a_warning() {
    assert_eq!(SUITE.warnings(), [""; 0]);
}

#[test]
fn pytorchs_records_are_current() {
    let rules = SUITE.stale_records().join(", ");
    let command = "cargo run -- check --torch PYTHON --records tests/recorded/lowerings.jsonl";
    assert!(rules.is_empty(), "the records of {rules} are missing or stale; run\n    {command}");
}

/// A rule that nothing checks gets in only past a reviewer.
#[test]
fn the_unchecked_rules_are_the_known_ones() {
    let verdicts = REPORTS.iter().flat_map(|report| &report.verdicts);
    let unchecked = verdicts.filter_map(|(name, verdict)| match verdict {
        Verdict::Unchecked(why) => Some(format!("{name}: {why}")),
        _ => None,
    });
    let folder = Path::new(SNAPSHOTS).parent().unwrap();
    assert!(matches_snapshot(folder, "unchecked_rules", &unchecked.sorted().join("\n")));
}

#[test]
fn each_rule_matches_its_snapshot() {
    let changed = REPORTS.iter().filter(|r| !matches_snapshot(&folder_of(r), &r.name, &r.snapshot));
    let changed = changed.map(|report| &report.name).join(", ");
    assert!(changed.is_empty(), "the snapshots of {changed} differ; run `cargo insta review`");
}

#[test]
fn each_snapshot_has_a_rule() {
    let path_of = |report: &Report| folder_of(report).join(format!("{}.snap", report.name));
    let expected: HashSet<PathBuf> = REPORTS.iter().map(path_of).collect();
    let files = WalkDir::new(SNAPSHOTS).into_iter().flatten().map(|entry| entry.into_path());
    let left = files.filter(|file| file.extension() == Some("snap".as_ref()));
    let left = left.filter(|file| !expected.contains(file)).collect_vec();
    assert!(left.is_empty(), "no rule has these snapshots, so delete them: {left:#?}");
}

#[test]
fn each_circle_operator_is_declared_rightly_and_has_a_kernel() {
    let declared = circlet_patterns::built_in().tables.ops.iter().map(|op| &op.decl);
    let operators = declared.filter_map(|op| Some((op, &*op.attributes.circle.as_ref()?.name)));
    assert!(operators.clone().count() > 100);
    for (op, opcode) in operators {
        assert_eq!(circlet_circle::check_declaration(op), Ok(()), "{}", op.name);
        // These call graphs, which the runner does itself.
        let calls_graphs = ["IF", "WHILE"].contains(&opcode);
        // What this does to its caches is in no graph.
        let is_opaque = opcode == "ATTENTION";
        assert!(
            calls_graphs || is_opaque || circlet_circle::kernel_for(op).is_some(),
            "{}",
            op.name
        );
    }
}
