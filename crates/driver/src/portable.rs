//! Machine code that is made ahead of time, for any processor of its kind, and shipped as bytes.

use std::fs;
use std::path::Path;

use crate::c_compiler::CCompiler;
use crate::cache::{Cache, Key};
use crate::load::{Device, Runtime};
use crate::shared::Linker;
use crate::{Backend, Compiled, Error, Library, Signature};

/// Two shared objects.
pub struct Portable<Bytes> {
    pub runtime: Bytes,
    pub program: Bytes,
}

impl Portable<Vec<u8>> {
    pub fn new(compiled: &Compiled, backend: Backend) -> Result<Self, Error> {
        let (compiler, cache) = (CCompiler::find_portable()?, Cache::open()?);
        let linker = Linker { compiler: &compiler, cache: &cache, backend };
        let source = compiled.code.portable_program();
        let key = Key::new("portable").and(&compiler.identity).and(backend.name()).and(&source);
        let read = |path: &Path| fs::read(path).map_err(Error::file("read", path));
        let program = read(&cache.get_or_build(&key, |output| linker.link(&source, output))?)?;
        Ok(Portable { program, runtime: read(&linker.runtime()?)? })
    }

    /// The text that `load` wants.
    pub fn describe(signatures: &[kenaz_base::Signature]) -> String {
        serde_json::to_string(signatures).expect("a signature is plain data")
    }
}

impl Portable<&[u8]> {
    /// The system loads code only from files, so these pass through the cache.
    pub fn load(&self, backend: Backend, description: &str) -> Result<Library, Error> {
        let signatures: Vec<Signature> = serde_json::from_str(description)
            .map_err(|error| Error::Internal(error.to_string()))?;
        let cache = Cache::open()?;
        let file = |bytes: &[u8]| {
            let write = |path: &Path| fs::write(path, bytes).map_err(Error::file("write", path));
            cache.get_or_build(&Key::new("shipped").and(bytes), write)
        };
        let runtime = Runtime::get(Device::of(backend), || file(self.runtime))?;
        Library::open(runtime, &file(self.program)?, signatures)
    }
}
