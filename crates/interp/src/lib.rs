//! Evaluates the typed tree. It is the oracle for the compiler, and knows nothing of the IR.
//!
//! Each definition is first turned into Rust closures that find variables in numbered slots.
//! Arrays are packed and updated in place, which the checker's rules of consumption make safe.

mod array;
mod bounds;
mod combinators;
mod compile;
mod derivatives;
mod entry;
mod failure;
mod intrinsics;
mod machine;
mod session;
mod tape;
mod value;

pub use entry::run;
pub use failure::Failure;
pub use session::Session;
