//! The `circlet` command. It is part of the library so that the Python package can install it too.

use std::ffi::OsString;
use std::io::Write;

use anstyle::AnsiColor;
use clap::{ArgAction, CommandFactory, Parser, Subcommand};

mod check;
mod convert;
mod explain;
mod listings;
pub mod logging;
mod output;
mod prelude;
mod progress;
pub use progress::with_bar;
mod run;
mod settings;
mod show;
mod targets;
mod tools;

/// Compiles PyTorch's .pt2 files to Circle.
#[derive(Parser)]
#[command(name = "circlet", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Logs each stage and its rules; twice, a diff of the graph for each firing
    #[arg(short, long, action = ArgAction::Count, global = true)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Converts a .pt2 file to a Circle file
    Convert(convert::Args),
    /// Prints a .pt2 or Circle file as text, JSON or Graphviz DOT
    Show(show::Args),
    /// Says why a rule did not fire on a model
    Explain(explain::Args),
    /// Runs a Circle file on Circlet's own kernels
    Run(run::Args),
    /// Checks a Circle file's structure and types, and that the target can run it
    Verify(tools::VerifyArgs),
    /// Rewrites a Circle file to a leaner one, for the target
    Optimize(tools::OptimizeArgs),
    /// Writes the part of a Circle file between named tensors
    Extract(tools::ExtractArgs),
    /// Lists the operators that have a lowering
    Ops(listings::OpsArgs),
    /// Lists the rules
    Rules(listings::RulesArgs),
    /// Lists the prelude's functions, which every .pat file can call
    Defs(prelude::Args),
    /// Lists the targets and the groups of rules, or prints one target's table
    Targets(targets::Args),
    /// Runs the examples of rules, and compares the numbers before and after
    Check(check::Args),
    /// Prints a script that completes the command's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command, whose name is the first of `arguments`, and gives its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::parse_from(arguments);
    logging::start(cli.verbose);
    crate::temporary::remove_on_signals();
    let outcome = match cli.command {
        Command::Convert(args) => convert::run(args),
        Command::Show(args) => show::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Run(args) => run::run(args),
        Command::Verify(args) => tools::verify(args),
        Command::Optimize(args) => tools::optimize(args),
        Command::Extract(args) => tools::extract(args),
        Command::Ops(args) => listings::ops(args),
        Command::Rules(args) => listings::rules(args),
        Command::Defs(args) => prelude::run(args),
        Command::Targets(args) => targets::run(args),
        Command::Check(args) => check::run(args),
        Command::Completions { shell } => completions(shell),
    };
    match outcome {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            let message = error.to_string();
            // Mistakes in rules come with the word already.
            logging::announce(
                "error",
                AnsiColor::Red,
                message.strip_prefix("error: ").unwrap_or(&message),
            );
            1
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "circlet", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(crate::Error::Io { cause, .. }) => Some(cause),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
}
