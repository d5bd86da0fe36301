//! A compiler for the data-parallel array language Futhark.
//!
//! [`Program::load`] checks a file. The program can then be interpreted, or compiled to C and on to
//! an [`Executable`].

mod c_compiler;
mod cache;
mod compiled;
mod error;
mod pipeline;
mod program;

pub use compiled::{Compiled, Executable};
pub use error::{Error, Report};
pub use kenaz_codegen::Backend;
pub use kenaz_data::{Value, encode_png, read_all as read_values};
pub use pipeline::Options;
pub use program::{EntryPoint, Program};
