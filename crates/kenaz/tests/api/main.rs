//! Holds each operation to plain Rust on seeded inputs, and tries bad input.
//!
//! Operations share a few large functions, since compiling one for OpenCL takes seconds.

mod bad_input;
mod calls;
mod control;
mod elements;
mod folds;
mod layout;
mod permutations;
mod scalars;
mod stencils;
mod support;
