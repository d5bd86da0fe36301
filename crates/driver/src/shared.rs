//! Shared objects: one for each runtime, and one for each program that is to be loaded.

use std::path::{Path, PathBuf};

use kenaz_codegen::Host;

use crate::c_compiler::CCompiler;
use crate::cache::{Cache, Key};
use crate::load::{Device, Runtime};
use crate::{Backend, Error, Library, Signature};

pub(crate) struct Linker<'a> {
    pub compiler: &'a CCompiler,
    pub cache: &'a Cache,
    pub backend: Backend,
}

impl Linker<'_> {
    pub fn runtime(&self) -> Result<PathBuf, Error> {
        let name = Device::of(self.backend).soname();
        let key = Key::new("shared runtime").and(&self.compiler.identity).and(&name);
        self.cache.get_or_build(&key, |output| {
            let source = kenaz_codegen::runtime(self.backend, Host::Embedder);
            self.compiler.make_shared(&source, format!("-Wl,-soname,{name}").as_ref(), output)
        })
    }

    pub fn link(&self, program: &str, output: &Path) -> Result<(), Error> {
        self.compiler.make_shared(program, self.runtime()?.as_os_str(), output)
    }

    /// `path` is what `link` has made.
    pub fn load(&self, path: &Path, signatures: Vec<Signature>) -> Result<Library, Error> {
        Library::open(Runtime::get(Device::of(self.backend), || self.runtime())?, path, signatures)
    }
}
