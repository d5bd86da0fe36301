//! A program in C, and the executables that are made of it.

use std::path::Path;

use kenaz_codegen::Generated;

use crate::c_compiler::CCompiler;
use crate::cache::{Cache, Key};
use crate::{Error, Report};

pub struct Compiled {
    pub(crate) code: Generated,
    pub(crate) warnings: Report,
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

    pub(crate) fn link(
        &self,
        compiler: &CCompiler,
        cache: &Cache,
        output: &Path,
    ) -> Result<(), Error> {
        let Generated { program, runtime, .. } = &self.code;
        let key = Key::new("runtime").and(&compiler.identity).and(runtime);
        let object = cache.get_or_build(&key, |object| compiler.make_object(runtime, object))?;
        compiler.make_executable(program, &object, output)
    }
}
