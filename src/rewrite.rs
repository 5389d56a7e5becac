//! From the graph that was read to the one that is written. `steps` lists the way.

pub mod counts;
pub mod custom;
pub mod explain;
pub mod history;
pub mod legality;
pub mod log;
pub mod loops;
pub mod pipeline;
pub mod ports;
mod precision;
pub mod random;
mod refusal;
pub mod state;
pub mod steps;
pub mod unsupported;
