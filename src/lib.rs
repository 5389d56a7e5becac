//! Circlet compiles the `.pt2` files that `torch.export.save` writes to Circle.
//!
//! ```no_run
//! let report = circlet::Converter::new().convert_file("model.pt2", "model.circle")?;
//! println!("{report}");
//! # Ok::<(), circlet::Error>(())
//! ```

pub mod check;
#[doc(hidden)]
pub mod cli;
mod converter;
mod error;
mod explain;
mod files;
pub mod graph;

mod log;
mod npz;
mod options;
pub mod passes;
mod pipeline;
mod ports;
mod precision;
mod progress;
mod report;
mod run;
mod saving;
#[cfg(unix)]
mod sink;
mod state;
mod tico;
mod tools;
mod unsupported;

pub use circlet_engine::rewrite::{Rule, Stage};
pub use converter::Converter;
pub use error::Error;
pub use options::Options;
pub use progress::Progress;
pub use report::Report;
pub use run::{Arrays, run};
pub use state::initial_state;
pub use tico::TicoConfig;
pub use tools::Findings;
pub use unsupported::{Unsupported, UnsupportedOperator};

/// Compiles `.pat` files, or folders of them, for [`Converter::add_rules`]. Paths are relative to
/// the crate's `Cargo.toml`.
///
/// Editing a file rebuilds the crate. So that adding one does too, have `build.rs` print
/// `cargo::rerun-if-changed=FOLDER`.
#[macro_export]
macro_rules! rules {
    ($($path:literal),+ $(,)?) => {
        $crate::__private::compile!($crate::__private::engine, with_prelude, $($path),+)
    };
}

#[doc(hidden)]
pub mod __private {
    pub use circlet_engine as engine;
    pub use circlet_macros::compile;

    pub use crate::files::save;
}
