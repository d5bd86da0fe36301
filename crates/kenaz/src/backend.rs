//! Where functions run.

use std::fmt;
use std::str::FromStr;

use crate::{Definition, Error, ErrorKind, Function, Result};

/// What a function is compiled for.
///
/// ```
/// use kenaz::{Backend, Vector};
///
/// let backend: Backend = "interpreter".parse()?;
/// let total = backend.compile(|xs: Vector<i32>| xs.sum())?;
/// assert_eq!(total.call(&[1, 2, 3])?, 6);
/// # kenaz::Result::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// `interpreter`: slow, but it needs no C compiler.
    Interpreter,
    /// `c`: vector code on the calling thread.
    C,
    /// `multicore`: vector code on all cores.
    #[default]
    Multicore,
    /// `cuda`: an NVIDIA GPU.
    Cuda,
    /// `hip`: an AMD GPU.
    Hip,
    /// `opencl`: any OpenCL device.
    OpenCl,
}

const BACKENDS: [(Backend, &str, Option<kenaz_driver::Backend>); 6] = [
    (Backend::Interpreter, "interpreter", None),
    (Backend::C, "c", Some(kenaz_driver::Backend::C)),
    (Backend::Multicore, "multicore", Some(kenaz_driver::Backend::Multicore)),
    (Backend::Cuda, "cuda", Some(kenaz_driver::Backend::Cuda)),
    (Backend::Hip, "hip", Some(kenaz_driver::Backend::Hip)),
    (Backend::OpenCl, "opencl", Some(kenaz_driver::Backend::OpenCl)),
];

impl Backend {
    /// The one that the variable `KENAZ_BACKEND` names, or else [`Multicore`](Self::Multicore).
    pub fn from_env() -> Result<Backend> {
        match std::env::var_os("KENAZ_BACKEND").filter(|name| !name.is_empty()) {
            Some(name) => name.to_string_lossy().parse(),
            None => Ok(Backend::default()),
        }
    }

    /// Runs the closure once, and compiles what it does with its parameters.
    ///
    /// The machine code is kept on disk, so that the same closure is quick to compile again.
    #[track_caller]
    pub fn compile<P, V>(self, definition: impl Definition<P, V>) -> Result<Function<P, V>> {
        Function::new(self.compiled(), definition)
    }

    /// Nothing for the interpreter.
    pub(crate) fn compiled(self) -> Option<kenaz_driver::Backend> {
        BACKENDS[self as usize].2
    }
}

impl FromStr for Backend {
    type Err = Error;

    /// The name is in any letter case.
    fn from_str(name: &str) -> Result<Backend> {
        let found = BACKENDS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name.trim()));
        found.map(|&(backend, ..)| backend).ok_or_else(|| {
            let names = BACKENDS.map(|(_, name, _)| name).join(", ");
            let message = format!("There is no back end `{name}`. Choose among: {names}.");
            Error::new(ErrorKind::Argument, message)
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(BACKENDS[*self as usize].1)
    }
}

/// [Compiles](Backend::compile) a closure for all cores, or for the back end that the variable
/// `KENAZ_BACKEND` names.
#[track_caller]
pub fn compile<P, V>(definition: impl Definition<P, V>) -> Result<Function<P, V>> {
    Backend::from_env()?.compile(definition)
}

/// How many threads [`Backend::Multicore`] uses from now on, in the whole process. Zero, as at first,
/// means one for each core.
pub fn set_threads(count: usize) {
    kenaz_driver::set_threads(count);
}
