//! Array programs written with Rust closures, fused and run on all cores or on a GPU.
//!
//! ```
//! use kenaz::Vector;
//!
//! let dot = kenaz::compile(|x: Vector<f32>, y: Vector<f32>| (x * y).sum())?;
//! assert_eq!(dot.call(&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0])?, 32.0);
//! # kenaz::Result::Ok(())
//! ```
//!
//! [`compile`] runs the closure once, on *values* that stand for its arguments, and makes machine
//! code of what it did with them. The [`Function`] can then be called with arrays of any size.
//!
//! | in the closure | an argument of a call | a result of a call |
//! |---|---|---|
//! | [`Expr<f32>`](Expr) | `f32` | `f32` |
//! | [`Vector<T>`], [`Matrix<T>`], [`Array<T, R>`] | a slice, `Vec`, ndarray or [`Buffer`] | [`Buffer<T, R>`] |
//! | a tuple of values | a tuple | a tuple |
//! | `BodyExpr`, for a struct `Body` that derives [`Element`](macro@Element) | `Body` | `Body` |
//! | [`Choice<E>`], for such an enum or an `Option` | `E` | `E` |
//!
//! Values are `Copy`, and one that is used twice is computed once. Rust's own `if` and `for` run
//! while the closure is recorded; [`Expr::if_else`], [`for_loop`] and [`while_loop`] run in each call.
//!
//! The module [`build`] makes a typed Rust module of a Futhark file.
#![warn(missing_docs)]

mod argument;
mod array;
mod backend;
mod buffer;
pub mod build;
mod choice;
mod control;
mod derivative;
mod element;
mod error;
mod expr;
mod function;
mod module;
#[cfg(feature = "ndarray")]
mod ndarray;
mod rank;
mod scalar;
mod tuples;
mod untyped;
mod value;

pub use argument::Argument;
pub use array::{Array, Bordered, Matrix, Row, Scan, Segments, Vector, Window, stack};
pub use backend::{Backend, compile, set_threads};
pub use buffer::Buffer;
pub use choice::{Choice, Enum};
pub use control::{for_loop, while_loop};
pub use derivative::{gradient, jvp, vjp};
pub use element::{Element, ElementExpr};
pub use error::{Error, ErrorKind, Result};
pub use expr::Expr;
pub use function::{Definition, Function};
pub use rank::{Rank, Rank1, Rank2, Rank3, Rank4, Rank5};
pub use scalar::{Float, Integer, Number, Scalar};
pub use value::{Lift, Value};

/// Makes a struct or an enum an [`Element`](trait@Element). It must be `Copy`, and its fields elements.
///
/// For a struct `Point`, it defines the struct `PointExpr`, whose fields are expressions.
///
/// ```
/// use kenaz::{Element, Vector};
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// struct Point {
///     x: f32,
///     y: f32,
/// }
///
/// let turn = kenaz::compile(|ps: Vector<Point>| ps.map(|p| PointExpr { x: -p.y, y: p.x }))?;
/// assert_eq!(turn.call(&[Point { x: 1.0, y: 2.0 }])?.to_vec()?, [Point { x: -2.0, y: 1.0 }]);
/// # kenaz::Result::Ok(())
/// ```
///
/// For an enum `Shape`, the expression is a [`Choice<Shape>`]. The macro defines the enum
/// `ShapeExpr`, whose variants make one, and which [`Choice::cases`] hands out.
pub use kenaz_macros::Element;

/// For the code that `derive(Element)` and [`build`] write. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use half::f16;
    pub use kenaz_base::PrimType;

    pub use crate::argument::{Arguments, Results};
    pub use crate::choice::choice;
    pub use crate::element::{constant, leaf_types};
    pub use crate::module::{Code, Module, Opaque, Slots};
    pub use crate::untyped::tensor::{Kind, Tensor};
    pub use crate::value::{Parts, parts_of};

    pub trait Sealed {}
}
