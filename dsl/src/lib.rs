//! The `.pat` language: grammar, checker, diagnostics, and the checked form that both the
//! proc-macro and the interpreter start from. `docs/language.md` is the reference.

mod ast;
pub mod builtin;
mod check;
pub mod declaration;
mod diagnostic;
mod download;
mod parse;
pub mod program;
mod source;

pub use check::check;
pub use diagnostic::{Diagnostic, Diagnostics, closest};
pub use download::failed_download;
pub use source::{SourceFile, Span, read_sources};
