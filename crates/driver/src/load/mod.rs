//! Loads compiled programs into this process, and calls them.
//!
//! The C runtime is one shared object for each kind of device, and a program is another that links
//! to it. So all programs use one pool of threads and memory, and arrays pass freely between them.
#![allow(unsafe_code)]

mod array;
mod library;
mod runtime;

pub use array::{Array, Leaf};
pub use library::{Argument, Callable, Library};
pub use runtime::set_threads;
pub(crate) use runtime::{Device, Runtime};
