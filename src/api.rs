//! What a program that uses the library holds and is told.

pub mod converter;
pub mod error;
pub mod graph;
pub mod options;
pub mod passes;
pub mod progress;
pub mod quantization;
pub mod report;
pub mod tico;
