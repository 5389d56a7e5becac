//! `circlet fmt`. The layout itself is tested in `dsl`.

use crate::{Scratch, assert_holds};

const CARELESS: &str =
    "stage aten\nrule twice{aten.neg(aten.neg(x))=>x example aten.neg(aten.neg(f32[2,3]))}";
const NEAT: &str = "stage aten\nrule twice {\n    aten.neg(aten.neg(x)) => x\n    example aten.neg(aten.neg(f32[2, 3]))\n}\n";

#[test]
fn check_tells_and_changes_nothing() {
    let scratch = Scratch::new();
    let ran = scratch.write("a.pat", CARELESS).write("b.pat", NEAT).run("fmt --check");
    assert_holds(&ran.stderr, "1 file is not formatted");
    assert_holds(&ran.stdout, "\n+rule twice {\n");
    assert_eq!(scratch.read("a.pat"), CARELESS.as_bytes());

    assert_eq!(scratch.ok("fmt a.pat b.pat"), "formatted a.pat\n");
    assert_eq!(scratch.read("a.pat"), NEAT.as_bytes());
    assert_eq!(scratch.ok("fmt --check ."), "");
    assert_eq!(scratch.run_on("fmt -", CARELESS).stdout, NEAT);
}

#[test]
fn a_file_with_a_syntax_error_stays_and_the_others_are_formatted() {
    let scratch = Scratch::new();
    scratch.write("a.pat", "rule  r { x => }").write("b.pat", CARELESS);
    assert_holds(&scratch.error("fmt a.pat b.pat"), "--> a.pat:1:16");
    assert_eq!(
        [scratch.read("a.pat"), scratch.read("b.pat")],
        [b"rule  r { x => }", NEAT.as_bytes()]
    );
}

#[test]
fn line_ends_from_windows_stay() {
    let scratch = Scratch::new();
    scratch.write("a.pat", CARELESS.replace('\n', "\r\n")).ok("fmt a.pat");
    assert_eq!(scratch.read("a.pat"), NEAT.replace('\n', "\r\n").as_bytes());
    scratch.ok("fmt --check a.pat");
}

#[test]
fn formatting_changes_no_snapshot() {
    let scratch = Scratch::new();
    scratch.write("a.pat", CARELESS).error("check a.pat --snapshots kept");
    scratch.ok("review --accept");
    scratch.ok("fmt a.pat");
    assert_holds(
        &scratch.ok("check a.pat --snapshots kept"),
        "snapshots: 1 unchanged, 0 to review",
    );
}
