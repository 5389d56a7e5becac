//! Where the command's file and messages go, and what it leaves when it is stopped.
#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use circlet::{Arrays, Converter};

use crate::{Scratch, assert_holds, recorded_call};

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

fn full_disk() -> Stdio {
    File::create("/dev/full").unwrap().into()
}

/// The names of the temporary files in the folder.
fn leftovers(scratch: &Scratch) -> Vec<String> {
    let entries = scratch.path("").read_dir().unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with('.')).collect()
}

/// Whether `signal` is in a set that Linux lists for this process.
fn is_among(set: &str, signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let bits = status.lines().find_map(|line| line.strip_prefix(set)?.strip_prefix(":\t"));
    u64::from_str_radix(bits.unwrap(), 16).unwrap() >> (signal - 1) & 1 == 1
}

/// A command of each kind that has `-o`, with the file that it writes.
fn writing_commands(scratch: &Scratch) -> Vec<(String, Vec<u8>)> {
    scratch.ok("convert convnet.pt2 -o in.circle");
    recorded_call("convnet")[0].save(scratch.path("in.npz")).unwrap();
    let lines = [
        "convert convnet.pt2",
        "optimize in.circle",
        "extract in.circle --from image",
        "run in.circle in.npz",
    ];
    let written = |line: &str| {
        scratch.ok(&format!("{line} -o out"));
        (line.to_owned(), scratch.read("out"))
    };
    lines.map(written).into()
}

#[test]
fn the_file_is_written_when_messages_cannot_be() {
    let scratch = Scratch::new();
    for (line, expected) in writing_commands(&scratch) {
        for broken in [closed_pipe, full_disk] {
            fs::remove_file(scratch.path("out")).unwrap();
            let mut command = scratch.command(&format!("{line} -vv -o out"));
            assert!(
                command.stdout(broken()).stderr(broken()).status().unwrap().success(),
                "{line}"
            );
            assert!(scratch.read("out") == expected, "{line}");
        }
    }
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let scratch = Scratch::new();
    writing_commands(&scratch);
    for line in ["run in.circle in.npz --expect in.npz", "convert unsupported.pt2 -vv -o out"] {
        let status = scratch.command(line).stdout(closed_pipe()).stderr(closed_pipe()).status();
        assert_eq!(status.unwrap().code(), Some(1), "{line}");
    }
}

#[test]
fn a_dash_is_standard_output() {
    let scratch = Scratch::new();
    for (line, expected) in writing_commands(&scratch) {
        let output = scratch.command(&format!("{line} -o -")).output().unwrap();
        assert!(output.status.success() && output.stdout == expected, "{line}");
        assert!(!output.stderr.is_empty() && !scratch.path("-").exists(), "{line}");
    }
    scratch.ok("convert convnet.pt2 -o ./-");
    assert!(scratch.read("-") == scratch.read("in.circle"));
}

#[test]
fn standard_output_is_appended_to_under_any_name() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("/dev/stdout", scratch.path("link")).unwrap();
    for (line, expected) in writing_commands(&scratch) {
        for name in ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"] {
            let log =
                File::options().append(true).open(scratch.write("log", "earlier").path("log"));
            let mut command = scratch.command(&format!("{line} -o {name}"));
            assert!(command.stdout(log.unwrap()).output().unwrap().status.success());
            assert!(
                scratch.read("log") == [b"earlier", &expected[..]].concat(),
                "{line} -o {name}"
            );
        }
    }
}

#[test]
fn a_read_only_output_is_refused_and_stays() {
    let scratch = Scratch::new();
    let path = scratch.write("kept", "earlier").path("kept");
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    for (line, _) in writing_commands(&scratch) {
        assert_holds(&scratch.error(&format!("{line} -o kept")), "kept: the file is read-only");
    }
    assert!(Arrays::default().save(&path).is_err());
    assert_eq!(scratch.read("kept"), b"earlier");
}

#[test]
fn a_file_has_no_name_until_it_is_whole() {
    let scratch = std::sync::Arc::new(Scratch::new());
    let (mut converter, watched) = (Converter::new(), scratch.clone());
    converter.on_progress(move |_| assert_eq!(leftovers(&watched), [""; 0]));
    converter.convert_file(scratch.path("convnet.pt2"), scratch.path("out")).unwrap();
    assert_eq!(leftovers(&scratch), [""; 0]);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        assert!(!is_among("SigCgt", signal), "the library catches signal {signal}");
    }
}

/// Sends `signals` while `check` waits for a Python, with a temporary folder in use. Gives the one
/// that ends it.
fn stopped_by(signals: &[&str], ignoring: &str) -> Option<i32> {
    let scratch = Scratch::new();
    let rule = "stage lower
        rule my_relu { aten.relu(x) => circle.relu(x)  example aten.relu(f32[2, 7]) }";
    // The shell writes the script: a file that this process has open may be too busy to run.
    let script = format!(
        "printf '#!/bin/sh\\necho started >&2\\nread line\\n' > python; chmod +x python; {ignoring}
        exec \"$0\" check mine.pat --torch ./python"
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_circlet")]).env("TMPDIR", scratch.path(""));
    shell.current_dir(scratch.write("mine.pat", rule).path(""));
    let mut child = shell.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (_input, messages) = (child.stdin.take(), BufReader::new(child.stderr.take().unwrap()));
    let started = messages.lines().any(|line| line.unwrap() == "started");
    assert!(started && leftovers(&scratch).len() == 1);
    for signal in signals {
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
    let status = child.wait().unwrap();
    assert_eq!(leftovers(&scratch), [""; 0]);
    status.signal()
}

#[test]
fn a_signal_leaves_nothing_temporary() {
    for (name, signal) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM), ("HUP", libc::SIGHUP)] {
        // The command inherits what the tests' runner ignores.
        if !is_among("SigIgn", signal) {
            assert_eq!(stopped_by(&[name], ""), Some(signal));
        }
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    assert_eq!(stopped_by(&["HUP", "TERM"], "trap '' HUP"), Some(libc::SIGTERM));
}
