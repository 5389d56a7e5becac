//! From the graph that was read to the one that is written. `steps` lists the way.

pub mod custom;
pub mod explain;
pub mod legality;
mod log;
pub mod pipeline;
pub mod ports;
mod precision;
mod refusal;
pub mod state;
pub mod steps;
pub mod unsupported;
