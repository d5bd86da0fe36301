//! The intermediate representation: structured A-normal form over scalars and arrays of scalars.
//!
//! One set of types serves every stage between lowering and C.

mod builder;
mod evaluate;
mod op;
mod print;
mod program;
mod rename;
mod seg;
mod verify;
mod walk;

pub use builder::Builder;
pub use evaluate::evaluate;
pub use op::*;
pub use program::*;
pub use rename::Substitution;
pub use seg::*;
pub use verify::{Stage, verify};
pub use walk::{VarSet, callees};
