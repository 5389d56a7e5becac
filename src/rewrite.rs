//! From the graph that was read to the one that is written. `steps` lists the way.

pub mod custom;
pub mod explain;
pub mod legality;
mod log;
pub mod pipeline;
mod ports;
mod precision;
mod refusal;
pub mod state;
mod steps;
pub mod unsupported;
