//! Programs that the Rust API has built as IR.

use std::sync::Arc;

use kenaz_base::Sources;
use kenaz_codegen::Host;
use kenaz_ir as ir;

use crate::c_compiler::CCompiler;
use crate::cache::{Cache, Key};
use crate::program::on_big_stack;
use crate::shared::Linker;
use crate::{Argument, Backend, Error, Leaf, Library, Signature, Value, pipeline};

/// A program of combinators, with one entry point.
pub struct Embedded {
    program: ir::Program,
    sources: Arc<Sources>,
}

/// Runs a program with no C compiler.
pub struct Evaluator(Embedded);

impl Embedded {
    pub fn new(program: ir::Program, sources: Sources) -> Embedded {
        Embedded { program, sources: Arc::new(sources) }
    }

    pub fn load(self, backend: Backend) -> Result<Library, Error> {
        let (compiler, cache) = (CCompiler::find()?, Cache::open()?);
        let linker = Linker { compiler: &compiler, cache: &cache, backend };
        let signatures = vec![Signature(self.program.entries[0].signature.clone())];
        let key = self.key().and(&compiler.identity).and(backend.name());
        let path =
            cache.get_or_build(&key, |output| linker.link(&self.c_source(backend)?, output))?;
        linker.load(&path, signatures)
    }

    /// `Debug` leaves nothing out, as the printer does. A source is a path and one position.
    fn key(&self) -> Key {
        let key = Key::new("embedded").and(format!("{:?}", self.program));
        self.sources.files().fold(key, |key, file| key.and(&file.path).and(&file.text))
    }

    fn c_source(self, backend: Backend) -> Result<String, Error> {
        on_big_stack(|| {
            let program = pipeline::transform(self.program, &self.sources, backend, None)?;
            Ok(kenaz_codegen::generate(&program, &self.sources, backend).program(Host::Embedder))
        })
    }

    pub fn evaluator(self) -> Result<Evaluator, Error> {
        let Embedded { program, sources } = self;
        let expand = || pipeline::transform(program, &sources, Backend::C, Some("derivatives"));
        Ok(Evaluator(Embedded { program: on_big_stack(expand)?, sources }))
    }
}

impl Evaluator {
    /// As [`Callable::call`](crate::Callable::call), for arguments of the right types.
    pub fn call(&self, arguments: &[Argument]) -> Result<Vec<Leaf>, Error> {
        let Embedded { program, sources } = &self.0;
        let values = arguments.iter().map(Argument::to_value).collect::<Result<Vec<Value>, _>>()?;
        let results = ir::evaluate(program, sources, &program.entries[0], &values, &mut |_| ());
        Ok(results.map_err(Error::Failure)?.iter().map(Leaf::from).collect())
    }
}
