//! Builds the IR of each operation. The public types only add Rust's checking to these functions.

pub mod checks;
pub mod control;
pub mod derivative;
pub mod entry;
pub mod fold;
pub mod layout;
pub mod maps;
pub mod monoid;
mod narrow;
pub mod scalar;
pub mod scan;
pub mod scatter;
pub mod segments;
pub mod stencil;
pub mod tensor;
pub mod trace;
