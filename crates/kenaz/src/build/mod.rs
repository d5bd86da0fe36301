//! Makes a typed Rust module of a Futhark file, from a build script.
//!
//! The program's machine code becomes part of the executable, which then needs no C compiler. With
//! `kenaz` among both the dependencies and the build dependencies, `build.rs` is:
//!
//! ```no_run
//! fn main() -> kenaz::Result<()> {
//!     kenaz::build::Futhark::new("src/statistics.fut").compile()
//! }
//! ```
//!
//! The module has a type `Program`, with a method for each entry point:
//!
//! ```text
//! mod statistics {
//!     kenaz::include_futhark!("statistics");
//! }
//!
//! let program = statistics::Program::load(kenaz::Backend::Multicore)?;
//! let mean: f64 = program.mean(&[1.0, 2.0, 3.0])?;
//! ```
//!
//! | Futhark | Rust |
//! |---|---|
//! | a scalar, or a tuple | the same |
//! | a record of scalars | a struct that is an [`Element`](trait@crate::Element) |
//! | an array of those | any [`Argument`](crate::Argument) going in, and a [`Buffer`](crate::Buffer) coming out |
//! | any other record | a struct |
//! | a sum of scalars and records of them | an enum |
//! | anything else, and a type that a module hides | a struct that can only be passed back |

mod module;
mod types;

use std::path::{Path, PathBuf};
use std::{env, fs};

use kenaz_driver::{Options, Portable, Program, Report};

use crate::{Backend, Error, ErrorKind, Result};

/// A Futhark file that is to become a module.
#[derive(Clone, Debug)]
#[must_use]
pub struct Futhark {
    path: PathBuf,
    backends: Vec<Backend>,
}

impl Futhark {
    /// The path is relative to the package.
    pub fn new(path: impl AsRef<Path>) -> Futhark {
        Futhark { path: path.as_ref().into(), backends: vec![Backend::Multicore] }
    }

    /// Those among which the program can choose when it runs; at first only [`Backend::Multicore`].
    /// Building for a GPU needs neither the device nor its tool kit.
    pub fn backends(self, backends: impl IntoIterator<Item = Backend>) -> Futhark {
        Futhark { backends: backends.into_iter().collect(), ..self }
    }

    /// Writes the module for [`include_futhark!`](crate::include_futhark), and tells Cargo when to do
    /// so again. Checks stay on under `#[unsafe]`, since the module is safe Rust.
    pub fn compile(&self) -> Result<()> {
        ["CC", "CFLAGS"].iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
        let program = Program::load_with(&self.path, &mut |path| {
            println!("cargo::rerun-if-changed={}", path.display());
            fs::read_to_string(path)
        });
        let program = program.map_err(Error::of)?;
        warn(program.warnings());
        let folder = self.folder()?;
        for &backend in &self.backends {
            let unfit = || Error::new(ErrorKind::Argument, "A module cannot use the interpreter.");
            let options = Options { backend: backend.compiled().ok_or_else(unfit)?, safe: true };
            let compiled = program.compile(options).map_err(Error::of)?;
            warn(compiled.warnings());
            let code = Portable::new(&compiled, options.backend).map_err(Error::of)?;
            write(&folder.join(format!("{backend}-runtime.so")), code.runtime)?;
            write(&folder.join(format!("{backend}.so")), code.program)?;
        }
        let signatures: Vec<_> = program.signatures().cloned().collect();
        write(&folder.join("signatures.json"), Portable::describe(&signatures))?;
        write(&folder.join("module.rs"), module::source(&signatures, &self.backends))
    }

    fn folder(&self) -> Result<PathBuf> {
        let message = "OUT_DIR is not set. A module is made by a build script.";
        let out = env::var_os("OUT_DIR").ok_or(Error::new(ErrorKind::Unavailable, message))?;
        let folder = Path::new(&out).join("kenaz").join(self.path.file_stem().unwrap_or_default());
        fs::create_dir_all(&folder).map_err(cannot_write(&folder))?;
        Ok(folder)
    }
}

fn warn(report: &Report) {
    report.render(false).lines().for_each(|line| println!("cargo::warning={line}"));
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).map_err(cannot_write(path))
}

fn cannot_write(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    |error| Error::of(kenaz_driver::Error::file("write", path)(error))
}
