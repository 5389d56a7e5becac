//! From the graph that was read to the one that is written. `pipeline` lists the steps.

pub mod explain;
mod log;
pub mod pipeline;
mod ports;
mod precision;
pub mod state;
pub mod unsupported;
