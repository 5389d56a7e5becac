//! `circlet check`

use std::io::Write;
use std::path::PathBuf;

use crate::check::{Counts, DEFAULT_SEARCH, Report, Suite, Verdict};
use anstyle::AnsiColor;
use itertools::Itertools;

use super::progress::with_spinner;

#[derive(clap::Args)]
pub struct Args {
    /// Your .pat files, or folders of them; without any, the built-in rules
    files: Vec<PathBuf>,
    /// Checks only the rules with this name, or with this in their file's path
    #[arg(long, value_name = "RULE_OR_PATH")]
    only: Vec<String>,
    /// Fails a rule that is unchecked, and a file with a warning
    #[arg(long)]
    strict: bool,
    /// How many variations of each rule's examples to search for a counterexample
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEARCH)]
    search: usize,
    /// Prints each test's graph before and after the rule
    #[arg(long)]
    show: bool,
    /// Runs the examples in this Python's PyTorch, and records the results beside each file
    #[arg(long, value_name = "PYTHON")]
    torch: Option<PathBuf>,
    /// Has Python first import a module or .py file that defines operators of your own
    #[arg(long, value_name = "MODULE", requires = "torch")]
    import: Vec<String>,
    /// Keeps all recorded results in this one file
    #[arg(long, value_name = "FILE")]
    records: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut out = anstream::stdout();
    let mut suite = match &args.files[..] {
        [] => Suite::built_in()?,
        files => Suite::from_files(files)?,
    };
    suite.only(&args.only)?;
    if args.strict {
        suite.strict();
    }
    suite.search(args.search);
    let mut warnings = suite.warnings();
    super::logging::warn(&warnings);
    if let Some(path) = &args.records {
        suite.keep_records_in(path)?;
    }
    if let Some(python) = &args.torch {
        for path in with_spinner("record", || suite.record(python, &args.import))? {
            writeln!(out, "recorded PyTorch's results in {}", path.display())?;
        }
    }
    let reports = with_spinner("check", || suite.run());
    warnings.extend(reports.iter().flat_map(|report| report.warnings.clone()));
    super::logging::warn(&warnings);
    let counted = print_variations(&mut out, &reports, args.search);
    let printed = counted.and(print(&mut out, &reports, args.show));
    // A reader that has gone away must not turn a failure into a success.
    match Counts::of(&reports).failed {
        0 if args.strict && !warnings.is_empty() => anyhow::bail!("--strict allows no warning"),
        0 => Ok(printed?),
        1 => anyhow::bail!("1 rule fails its check"),
        count => anyhow::bail!("{count} rules fail their checks"),
    }
}

/// A line for each rule, unless they are many.
fn print_variations(
    out: &mut impl Write,
    reports: &[Report],
    search: usize,
) -> std::io::Result<()> {
    const MOST_LINES: usize = 50;
    let (fired, compared) = reports.iter().fold((0, 0), |(f, c), r| (f + r.fired, c + r.compared));
    let lines = match reports.len() {
        _ if search == 0 => vec![],
        ..=MOST_LINES => {
            reports.iter().map(|r| (format!("`{}`", r.name), r.fired, r.compared)).collect()
        }
        count => vec![(format!("{count} rules"), fired, compared)],
    };
    lines.into_iter().try_for_each(|(name, fired, compared)| {
        writeln!(out, "searched {name}: {fired} variations fired, {compared} compared")
    })
}

fn print(out: &mut impl Write, reports: &[Report], snapshots: bool) -> std::io::Result<()> {
    for report in reports.iter().filter(|_| snapshots) {
        writeln!(out, "{}\n", report.snapshot)?;
    }
    let [yellow, red] = [AnsiColor::Yellow, AnsiColor::Red].map(|c| c.on_default().bold());
    for report in reports {
        let unchecked = report.verdicts.iter().filter_map(|(name, verdict)| match verdict {
            Verdict::Unchecked(why) => Some((why, name)),
            _ => None,
        });
        for (why, members) in &unchecked.chunk_by(|(why, _)| *why) {
            let names = members.map(|(_, name)| name).collect_vec();
            let is_whole = names.len() == report.verdicts.len();
            let names = if is_whole { report.name.clone() } else { names.iter().join("`, `") };
            writeln!(out, "{yellow}unchecked:{yellow:#} `{names}`: {why}")?;
        }
    }
    for failures in reports.iter().map(Report::failures).filter(|text| !text.is_empty()) {
        writeln!(out, "\n{red}failed:{red:#} {failures}\n")?;
    }
    writeln!(out, "{}", Counts::of(reports))
}
