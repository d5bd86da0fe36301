//! What every stage shares: source positions, diagnostics, the primitive operations, and the
//! signatures of entry points.

mod diagnostic;
mod interface;
mod prim_derivative;
mod prim_eval;
mod prim_op;
mod scalar;
mod source;

pub use diagnostic::{Diagnostic, Label, Severity};
pub use interface::{
    Component, EntryParam, EntryStructure, EntryType, Leaf, Part, Role, Signature,
};
pub use prim_derivative::{Application, Arithmetic, Direction};
pub use prim_op::PrimOp;
pub use scalar::{PrimType, Scalar};
pub use source::{FileId, SourceFile, Sources, Span};
