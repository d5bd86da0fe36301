//! Generates well-typed programs, and compares what compiled code makes of them with what the
//! interpreter does. A program on which they disagree is shrunk.

mod case;
mod generate;
mod judge;
mod node;
mod shrink;
mod types;

pub use case::Case;
pub use generate::{generate, generate_irregular};
pub use judge::{Disagreement, Judge};
pub use shrink::shrink;
