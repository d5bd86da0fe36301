//! A checked program, and what can be done with it.

use std::path::Path;
use std::sync::Arc;

use kenaz_base::{Diagnostic, Sources};
use kenaz_data::{Reader, ValueType};
use kenaz_interp::{EntryValue, Signature};
use kenaz_sema::typed;

use crate::{Compiled, Error, Options, Report, Value, pipeline};

/// Every stage recurses over the program, whose nesting has no limit.
const STACK_BYTES: usize = 1 << 30;

fn on_big_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Error::System(format!("Cannot start a thread: {error}.")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub struct Program {
    pub(crate) typed: typed::Program,
    warnings: Report,
}

impl Program {
    /// Reads and checks a file, with all that it imports.
    pub fn load(path: &Path) -> Result<Program, Error> {
        on_big_stack(|| {
            let mut sources = Sources::default();
            let checked =
                kenaz_sema::check(path, &mut sources, &mut |path| std::fs::read_to_string(path));
            let (typed, diagnostics) = checked.map_err(Error::file("read", path))?;
            let report = Report { sources: Arc::new(sources), diagnostics };
            match typed {
                Some(typed) => Ok(Program { typed, warnings: report }),
                None => Err(Error::Source(report)),
            }
        })
    }

    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    pub fn entry_point(&self, name: &str) -> Result<EntryPoint<'_>, Error> {
        let entries = &self.typed.entries;
        let Some(entry) = entries.iter().find(|entry| entry.name == name) else {
            let names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
            let remedy = match names.as_slice() {
                [] => "Define `main`, or declare a function with `entry`.".to_string(),
                names => format!("Choose with -e among: {}", names.join(", ")),
            };
            return Err(Error::Input(format!("There is no entry point `{name}`. {remedy}")));
        };
        Ok(EntryPoint { program: self, entry, signature: kenaz_interp::signature(entry) })
    }

    /// Translates it to C.
    pub fn compile(&self, options: Options) -> Result<Compiled, Error> {
        on_big_stack(|| {
            let program = pipeline::run(self, options, None)?;
            let mut code = kenaz_codegen::generate(&program, self.sources(), options.backend);
            let warnings = self.report(std::mem::take(&mut code.warnings));
            Ok(Compiled { code, warnings })
        })
    }

    /// Notes on what the CPU back ends make of each parallel operation.
    pub fn explain(&self) -> Result<Report, Error> {
        on_big_stack(|| {
            let options = Options { backend: crate::Backend::Multicore, safe: false };
            let lowered = pipeline::run(self, options, Some("lower"))?;
            let parallel = pipeline::run(self, options, Some("insert-copies"))?;
            let notes = kenaz_codegen::explain(&lowered, parallel, self.sources());
            notes.map(|notes| self.report(notes)).map_err(|e| Error::Source(self.report(vec![e])))
        })
    }

    /// The intermediate representation after the last pass of this name, as text.
    pub fn show_ir(&self, options: Options, pass: &str) -> Result<String, Error> {
        on_big_stack(|| Ok(pipeline::run(self, options, Some(pass))?.to_string()))
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.warnings.sources
    }

    pub(crate) fn report(&self, diagnostics: Vec<Diagnostic>) -> Report {
        Report { sources: self.warnings.sources.clone(), diagnostics }
    }
}

impl Drop for Program {
    /// Freeing the tree recurses too.
    fn drop(&mut self) {
        let definitions = std::mem::take(&mut self.typed.defs);
        let _ = on_big_stack(move || {
            drop(definitions);
            Ok(())
        });
    }
}

/// Its parameters and results are those of an executable: a tuple stands for its components.
pub struct EntryPoint<'a> {
    program: &'a Program,
    entry: &'a typed::Entry,
    signature: Signature,
}

impl EntryPoint<'_> {
    /// Each as `name: type`.
    pub fn parameters(&self) -> Vec<String> {
        let describe = |value: &EntryValue| format!("{}: {}", value.name, value.type_name);
        self.signature.params.iter().map(describe).collect()
    }

    /// For each result, the name of its type if it has no text or binary form.
    pub fn opaque_results(&self) -> impl Iterator<Item = Option<&str>> {
        self.signature.results.iter().map(|value| value.opaque.then_some(value.type_name.as_str()))
    }

    /// Reads a value for each parameter, as text or binary. A bare number takes its type.
    pub fn read_arguments(&self, input: &[u8]) -> Result<Vec<Value>, Error> {
        let mut reader = Reader::new(input);
        let mut arguments = Vec::new();
        for &EntryValue { ref name, ref type_name, element, rank, opaque } in &self.signature.params
        {
            let failed = |why: String| {
                Error::Input(format!("Cannot read parameter `{name}` of type {type_name}{why}."))
            };
            if opaque {
                let why = ": only scalars and arrays of scalars have a text or binary form";
                return Err(failed(why.into()));
            }
            let value = reader.read(ValueType { element, rank });
            arguments.push(value.map_err(|error| failed(format!(", at {error}")))?);
        }
        let rest = reader.finish();
        rest.map_err(|error| Error::Input(format!("Cannot read the input, at {error}.")))?;
        Ok(arguments)
    }

    /// Runs it without compiling. `#[trace]` prints to standard error.
    pub fn interpret(&self, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        let (typed, sources) = (&self.program.typed, self.program.sources());
        kenaz_interp::run(typed, sources, self.entry, arguments, &mut print_trace)
            .map_err(|failure| Error::Failure(failure.to_string()))
    }

    /// Evaluates the intermediate representation after the last pass of this name. That finds the
    /// pass that changed a result.
    pub fn evaluate_ir(
        &self,
        options: Options,
        pass: &str,
        arguments: &[Value],
    ) -> Result<Vec<Value>, Error> {
        on_big_stack(|| {
            let ir = pipeline::run(self.program, options, Some(pass))?;
            let entry = ir.entries.iter().find(|entry| entry.name == self.entry.name);
            let entry = entry.expect("passes keep every entry point");
            kenaz_ir::evaluate(&ir, self.program.sources(), entry, arguments, &mut print_trace)
                .map_err(Error::Failure)
        })
    }
}

fn print_trace(line: &str) {
    eprintln!("{line}");
}
