//! The `.pat` language: grammar, checker, diagnostics, and the checked form that both the
//! proc-macro and the interpreter start from. `docs/language.md` is the reference.

mod ast;
pub mod attribute;
pub mod builtin;
mod check;
pub mod declaration;
mod diagnostic;
mod parse;
pub mod program;
mod source;

pub use check::check;
pub use diagnostic::{Diagnostic, Diagnostics, closest};
pub use source::{SourceFile, Span, read_sources};
