//! From a program's files to machine code, by way of the cache.
//!
//! The key covers every source, but only checking tells which files a program imports. So a second
//! entry, under the key of the main file alone, lists those that it imported last time. A wrong list
//! can only lead to a key that has no entry.

use std::path::{Path, PathBuf};
use std::process::Command;

use kenaz_codegen::{Abi, Host};
use serde::{Deserialize, Serialize};

use crate::c_compiler::CCompiler;
use crate::cache::{Cache, Key};
use crate::shared::Linker;
use crate::signature::find_entry;
use crate::{Backend, Compiled, Error, Files, Library, Options, Program, Signature, Warnings};

/// What is kept beside the code, so that a hit needs no checking.
#[derive(Serialize, Deserialize)]
struct Notes {
    warnings: Warnings,
    signatures: Vec<Signature>,
}

enum Code {
    Kept(PathBuf),
    /// The C compiler has yet to run.
    Generated(Box<Compiled>, Key),
}

/// A program that is known to be right, and is in the cache or ready for the C compiler.
pub struct Build {
    host: Host,
    backend: Backend,
    files: Files,
    notes: Notes,
    code: Code,
    compiler: CCompiler,
    cache: Cache,
}

impl Build {
    pub fn executable(files: Files, options: Options) -> Result<Build, Error> {
        Build::new(Host::Executable, files, options)
    }

    pub fn server(files: Files, options: Options) -> Result<Build, Error> {
        Build::new(Host::Server(Abi::default()), files, options)
    }

    /// For [`Build::load`].
    pub fn library(files: Files, options: Options) -> Result<Build, Error> {
        Build::new(Host::Embedder, files, options)
    }

    fn new(host: Host, mut files: Files, options: Options) -> Result<Build, Error> {
        let (compiler, cache) = (CCompiler::find()?, Cache::open()?);
        let main = files.main.clone();
        let root = Key::new("program").and(&compiler.identity).and(format!("{host:?} {options:?}"));
        let root = with_files(root, &mut files, [&main])?;
        let (notes, code) = match find(&cache, &root, &mut files) {
            Some((notes, path)) => (notes, Code::Kept(path)),
            None => generate(&cache, &root, &mut files, options)?,
        };
        Ok(Build { host, backend: options.backend, files, notes, code, compiler, cache })
    }

    /// With the text of each file that was read.
    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn warnings(&self) -> &Warnings {
        &self.notes.warnings
    }

    pub fn signatures(&self) -> &[Signature] {
        &self.notes.signatures
    }

    pub fn signature(&self, entry: &str) -> Result<&Signature, Error> {
        let signatures = &self.notes.signatures;
        Ok(&signatures[find_entry(signatures.iter().map(Signature::name), entry)?])
    }

    /// A command that starts the executable, for as long as `self` lives.
    pub fn command(&self) -> Result<Command, Error> {
        let link = |compiled: &Compiled, output: &Path| {
            compiled.link(self.host, &self.compiler, &self.cache, output)
        };
        Ok(Command::new(self.output(link)?))
    }

    /// Loads what [`Build::library`] began into this process.
    pub fn load(&self) -> Result<Library, Error> {
        assert_eq!(self.host, Host::Embedder, "only a library can be loaded");
        let linker = Linker { compiler: &self.compiler, cache: &self.cache, backend: self.backend };
        let path = self.output(|it, output| linker.link(&it.code.program(self.host), output))?;
        linker.load(&path, self.notes.signatures.clone())
    }

    fn output(
        &self,
        make: impl FnOnce(&Compiled, &Path) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        match &self.code {
            Code::Kept(path) => Ok(path.clone()),
            Code::Generated(compiled, key) => {
                self.cache.put(key, &self.notes, |output| make(compiled, output))
            }
        }
    }
}

fn with_files<'a>(
    key: Key,
    files: &mut Files,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Key, Error> {
    paths.into_iter().try_fold(key, |key, path| {
        let text = files.read(path).map_err(Error::file("read", path))?;
        Ok(key.and(path.as_os_str().as_encoded_bytes()).and(text))
    })
}

fn imports_key(root: &Key) -> Key {
    root.clone().and("imports")
}

fn find(cache: &Cache, root: &Key, files: &mut Files) -> Option<(Notes, PathBuf)> {
    let imports = cache.get::<Vec<PathBuf>>(&imports_key(root)).map(|(imports, _)| imports);
    cache.get(&with_files(root.clone(), files, imports.iter().flatten()).ok()?)
}

fn generate(
    cache: &Cache,
    root: &Key,
    files: &mut Files,
    options: Options,
) -> Result<(Notes, Code), Error> {
    let mut read = Vec::new();
    let program = Program::load_with(&files.main.clone(), &mut |path| {
        read.push(path.to_owned());
        files.read(path).cloned()
    })?;
    let compiled = program.compile(options)?;
    let imports = &read[1..];
    if !imports.is_empty() {
        cache.remove(&imports_key(root));
        // Without the list, the next run only takes longer.
        let _ = cache.put(&imports_key(root), &imports, |_| Ok(()));
    }
    let notes = Notes {
        warnings: Warnings::of([program.warnings(), compiled.warnings()]),
        signatures: program.typed.entries.iter().map(Signature::of).collect(),
    };
    Ok((notes, Code::Generated(compiled.into(), with_files(root.clone(), files, imports)?)))
}
