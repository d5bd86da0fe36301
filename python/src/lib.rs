//! `kenaz._native`: builds programs, and calls them on flat lists of scalars and arrays.
//!
//! Records, sums, conversions and their errors are the Python side's.

mod array;
mod call;
mod describe;
mod dlpack;
mod library;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

create_exception!(kenaz, Error, PyException, "Kenaz could not build or run a program.");
create_exception!(kenaz, CompileError, Error, "The program is wrong. The message quotes it.");
create_exception!(kenaz, RunError, Error, "A check failed while the program ran.");

fn raise(error: kenaz_driver::Error) -> PyErr {
    match error {
        kenaz_driver::Error::Source(_) => CompileError::new_err(error.to_string()),
        kenaz_driver::Error::Failure(message) => RunError::new_err(message),
        _ => Error::new_err(error.to_string()),
    }
}

#[pyfunction]
fn set_threads(py: Python, count: usize) {
    py.detach(|| kenaz_driver::set_threads(count));
}

/// Runs the `kenaz` command, and gives its exit status.
#[pyfunction]
fn command(py: Python, words: Vec<OsString>) -> u8 {
    let status = py.detach(|| kenaz_cli::main(words));
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        CompileError, Error, RunError, array::DeviceArray, call::Entry, command, library::Library,
        set_threads,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
