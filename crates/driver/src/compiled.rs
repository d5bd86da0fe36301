//! A program in C, and the executables that are made of it.

use std::path::{Path, PathBuf};
use std::process::Command;

use kenaz_codegen::Generated;

use crate::c_compiler::CCompiler;
use crate::cache::Cache;
use crate::{Error, Report};

pub struct Compiled {
    pub(crate) code: Generated,
    pub(crate) warnings: Report,
}

/// An executable in the cache.
pub struct Executable {
    path: PathBuf,
    _cache: Cache,
}

impl Compiled {
    /// Those of code generation. The checker's are in [`Program`](crate::Program).
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// The program without its runtime.
    pub fn c_source(&self) -> &str {
        &self.code.program
    }

    /// The text of the kernels, for a GPU back end.
    pub fn kernels(&self) -> Option<&str> {
        self.code.kernels.as_deref()
    }

    pub fn write_executable(&self, output: &Path) -> Result<(), Error> {
        self.link(&CCompiler::find()?, &Cache::open()?, output)
    }

    /// The key is the C text, which reflects the sources, the options and the version of Kenaz.
    pub fn cached_executable(&self) -> Result<Executable, Error> {
        let (compiler, cache) = (CCompiler::find()?, Cache::open()?);
        let inputs =
            [&compiler.identity, self.code.runtime.as_bytes(), self.code.program.as_bytes()];
        let path = cache.get_or_build(&inputs, |output| self.link(&compiler, &cache, output))?;
        Ok(Executable { path, _cache: cache })
    }

    fn link(&self, compiler: &CCompiler, cache: &Cache, output: &Path) -> Result<(), Error> {
        let Generated { program, runtime, .. } = &self.code;
        let inputs = [&compiler.identity, runtime.as_bytes()];
        let object = cache.get_or_build(&inputs, |object| compiler.make_object(runtime, object))?;
        compiler.make_executable(program, &object, output)
    }
}

impl Executable {
    /// A command that starts it, for as long as `self` lives.
    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }
}
