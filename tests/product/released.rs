//! What users wrote or stored with a release still works. `tests/released` has a folder for each.

use std::collections::BTreeSet;
use std::path::PathBuf;

use circlet::check::{Suite, Verdict};
use circlet::{Arrays, Converter, TicoConfig};

use crate::{Scratch, assert_holds, recorded_call, repository};

fn releases() -> Vec<PathBuf> {
    let folders = repository("tests/released").read_dir().unwrap();
    folders.map(|entry| entry.unwrap().path()).collect()
}

/// A line for each rule, group, target, operator, `def` of the prelude and flag that a user can name today.
fn names() -> BTreeSet<String> {
    let converter = Converter::new();
    let mut names = BTreeSet::new();
    for rule in converter.rules() {
        names.extend([rule.family(), rule.name()].map(|name| format!("rule {name}")));
    }
    names.extend(
        converter.rules().iter().filter_map(|rule| Some(format!("group {}", rule.group()?))),
    );
    names.extend(
        converter
            .rules()
            .iter()
            .flat_map(|rule| rule.targets())
            .map(|name| format!("target {name}")),
    );
    for op in converter.operators() {
        names.insert(format!("op {}", op.name()));
    }
    for line in circlet_prelude::FILES.iter().flat_map(|(_, text)| text.lines()) {
        names.extend(
            line.split(['(', '='])
                .next()
                .filter(|_| line.trim_start_matches("test ").starts_with("def "))
                .map(|def| def.trim().to_owned()),
        );
    }
    let scratch = Scratch::new();
    let help = scratch.ok("--help");
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for command in
        commands.map_while(|line| line.split_whitespace().next()).filter(|c| *c != "help")
    {
        let help = scratch.ok(&format!("{command} --help"));
        let flags = help
            .lines()
            .flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')));
        let flags = flags.map(|flag| flag.trim_end_matches([',', '.']));
        names.extend(
            flags.filter(|flag| *flag != "-").map(|flag| format!("circlet {command} {flag}")),
        );
    }
    names
}

/// To start a release's list, run this with `RELEASE_NAMES=tests/released/VERSION/names.txt`.
#[test]
fn no_name_is_gone() {
    let names = names();
    if let Some(path) = std::env::var_os("RELEASE_NAMES") {
        std::fs::write(path, names.iter().map(|name| format!("{name}\n")).collect::<String>())
            .unwrap();
    }
    for release in releases() {
        let released = std::fs::read_to_string(release.join("names.txt")).unwrap();
        let gone: Vec<&str> = released.lines().filter(|name| !names.contains(*name)).collect();
        assert_eq!(gone, [""; 0], "these were in {}", release.display());
    }
}

#[test]
fn rules_still_pass_against_their_records() {
    for release in releases() {
        let suite = Suite::from_files([release.join("rules.pat")]).unwrap();
        let reports = suite.run();
        assert!(!reports.is_empty());
        for (rule, verdict) in reports.iter().flat_map(|report| &report.verdicts) {
            assert_eq!(*verdict, Verdict::Passed, "{rule}");
        }
        assert_eq!(suite.stale_records(), [""; 0]);
    }
}

#[test]
fn settings_still_convert() {
    for release in releases() {
        let mut converter = Converter::new();
        converter.configure(&TicoConfig::load(release.join("settings.yaml")).unwrap());
        let (circle, _) =
            converter.convert_file_to_bytes(repository("tests/models/attention.pt2")).unwrap();
        let [inputs, expected] = recorded_call("attention");
        let outputs = circlet::run(&converter.read_circle_bytes(circle).unwrap(), &inputs).unwrap();
        assert_eq!(outputs.differences(&expected, 1e-4), [""; 0]);
    }
}

#[test]
fn circle_files_still_run() {
    for release in releases() {
        for name in ["convnet", "control", "dynamic", "writes"] {
            let model = Converter::new().read(release.join(format!("{name}.circle"))).unwrap();
            let [inputs, expected] = recorded_call(name);
            let outputs = circlet::run(&model, &inputs).unwrap();
            assert_eq!(outputs.differences(&expected, 1e-4), [""; 0], "{name}");
            let state = circlet::initial_state(&model).unwrap();
            assert_eq!(state.0.is_empty(), name != "writes", "{name}");
        }
    }
}

/// Each file in `formats` has a call of it, as the release ran that, in `NAME.in.npz` and `NAME.out.npz`.
#[test]
fn files_of_later_formats_still_run() {
    let files =
        releases().into_iter().flat_map(|release| release.join("formats").read_dir()).flatten();
    let files: Vec<_> = files
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() != "npz")
        .collect();
    assert!(!files.is_empty());
    for path in files {
        let [inputs, expected] =
            ["in.npz", "out.npz"].map(|side| Arrays::load(path.with_extension(side)).unwrap());
        let outputs = circlet::run(&Converter::new().read(&path).unwrap(), &inputs).unwrap();
        assert_eq!(outputs.differences(&expected, 1e-4), [""; 0], "{}", path.display());
    }
}

#[test]
fn snapshots_still_match() {
    for release in releases().into_iter().filter(|release| release.join("snapshots").exists()) {
        let scratch = Scratch::new();
        let stored =
            release.join("snapshots").read_dir().unwrap().map(|entry| entry.unwrap().path());
        for path in stored.chain(["rules.pat", "rules.torch.jsonl"].map(|name| release.join(name)))
        {
            scratch
                .write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        }
        assert_holds(
            &scratch.ok("check rules.pat --search 0 --snapshots ."),
            " unchanged, 0 to review",
        );
    }
}
