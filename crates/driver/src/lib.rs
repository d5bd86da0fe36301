//! A compiler for the data-parallel array language Futhark.
//!
//! [`Program::load`] checks a file. The program can then be interpreted, or compiled to C. A
//! [`Build`] goes from files to machine code through the cache.

mod build;
mod c_compiler;
mod cache;
mod compiled;
mod error;
mod files;
mod pipeline;
mod program;
mod safety_warnings;
mod session;
mod signature;

pub use build::Build;
pub use compiled::Compiled;
pub use error::{Error, Report, Warnings};
pub use files::Files;
pub use kenaz_codegen::{Abi, Backend, Library};
pub use kenaz_data::{Value, read_all as read_values};
pub use pipeline::Options;
pub use program::{EntryPoint, Program};
pub use session::Session;
pub use signature::Signature;
