//! C text that every back end shares: sequential statements, functions and entry points.

pub mod module;
mod sequential;
pub mod text;
pub mod thresholds;
mod writer;

pub use sequential::{Context, Sequential, host_memory, static_table};
pub use writer::Writer;
pub(crate) use writer::{emit, emit_open};
