//! The passes from a checked program to the input of code generation, in order.

use std::sync::Arc;

use kenaz_base::{Diagnostic, Sources};
use kenaz_ir::{self as ir, Stage};
use kenaz_opt::Target;

use crate::{Backend, Error, Program, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub backend: Backend,
    /// Keeps the checks that `#[unsafe]` would omit.
    pub safe: bool,
}

type Transform = Box<dyn Fn(&mut ir::Program) -> Result<(), Diagnostic>>;

struct Pass {
    name: &'static str,
    /// What the verifier may expect afterwards.
    stage: Stage,
    transform: Transform,
}

/// The optimiser's passes, and then memory planning.
fn passes(backend: Backend) -> Vec<Pass> {
    let target = if backend.is_gpu() { Target::Gpu } else { Target::Cpu };
    let (mut passes, mut stage) = (Vec::new(), Stage::Combinators);
    for (name, transform) in kenaz_opt::passes(target) {
        if matches!(name, "parallelise" | "flatten") {
            stage = Stage::Parallel;
        }
        passes.push(Pass { name, stage, transform });
    }
    let transform = Box::new(move |program: &mut _| {
        kenaz_codegen::plan_memory(program, backend);
        Ok(())
    });
    passes.push(Pass { name: "plan-memory", stage: Stage::Planned, transform });
    passes
}

/// Lowers the program and runs the passes: all of them, or up to the last one called `until`.
pub(crate) fn run(
    source: &Program,
    options: Options,
    until: Option<&str>,
) -> Result<ir::Program, Error> {
    let lowered = kenaz_lower::lower(&source.typed, source.sources(), options.safe);
    let program = lowered.map_err(|error| Error::Source(source.report(vec![error])))?;
    transform(program, &source.warnings().sources, options.backend, until)
}

/// Likewise, for a program that is lowered already.
pub(crate) fn transform(
    mut program: ir::Program,
    sources: &Arc<Sources>,
    backend: Backend,
    until: Option<&str>,
) -> Result<ir::Program, Error> {
    let passes = passes(backend);
    let count = until.map_or(Ok(passes.len()), |name| count_until(&passes, name))?;
    let reject =
        |error| Error::Source(Report { sources: sources.clone(), diagnostics: vec![error] });
    verify(&program, "lower", Stage::Combinators)?;
    for Pass { name, stage, transform } in &passes[..count] {
        transform(&mut program).map_err(reject)?;
        verify(&program, name, *stage)?;
    }
    Ok(program)
}

fn count_until(passes: &[Pass], last: &str) -> Result<usize, Error> {
    let names: Vec<&str> =
        ["lower"].into_iter().chain(passes.iter().map(|pass| pass.name)).collect();
    names.iter().rposition(|&name| name == last).ok_or_else(|| {
        Error::Input(format!("There is no pass `{last}`. The passes are: {}", names.join(", ")))
    })
}

fn verify(program: &ir::Program, pass: &str, stage: Stage) -> Result<(), Error> {
    if !cfg!(debug_assertions) && std::env::var_os("KENAZ_VERIFY").is_none_or(|value| value != "1")
    {
        return Ok(());
    }
    ir::verify(program, stage).map_err(|fault| Error::Internal(format!("after `{pass}`: {fault}")))
}
