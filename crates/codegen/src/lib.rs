//! Plans memory and emits C and GPU kernels.

mod c;
mod cpu;
mod gpu;
mod plan;
mod runtime_files;

use kenaz_base::{Diagnostic, Sources};
use kenaz_ir::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    C,
    Multicore,
    Cuda,
    Hip,
    OpenCl,
}

impl Backend {
    pub fn is_gpu(self) -> bool {
        matches!(self, Backend::Cuda | Backend::Hip | Backend::OpenCl)
    }
}

/// Two translation units, which link into an executable.
pub struct Generated {
    pub program: String,
    /// The same for every program of a back end.
    pub runtime: String,
    /// The text that `program` compiles for its device.
    pub kernels: Option<String>,
    pub warnings: Vec<Diagnostic>,
}

/// Turns the arrays of a parallelised program into buffers.
pub fn plan_memory(program: &mut Program, backend: Backend) -> Result<(), Diagnostic> {
    if backend.is_gpu() { plan::plan(program) } else { plan_for_cpu(program).map(drop) }
}

/// Gives the origins of the tiled nests.
fn plan_for_cpu(program: &mut Program) -> Result<Vec<kenaz_ir::Origin>, Diagnostic> {
    cpu::pack_reused_rows(program);
    plan::plan(program)?;
    Ok(cpu::tile(program))
}

/// Notes on what the CPU back ends make of a program, given as it was lowered and as it is once
/// parallelised.
pub fn explain(
    lowered: &Program,
    mut program: Program,
    sources: &Sources,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut written = rustc_hash::FxHashSet::default();
    let functions = lowered.functions.values().flat_map(|function| &function.body.stmts);
    for stmt in lowered.constants.iter().chain(functions) {
        stmt.walk(&mut |stmt| {
            if let kenaz_ir::Op::Seg(_) = stmt.op {
                written.extend(lowered.tables.frames(stmt.origin).next());
            }
        });
    }
    let tiled = plan_for_cpu(&mut program)?;
    Ok(cpu::explain(&c::Context::new(&program, sources), &written, &tiled))
}

/// C for a program whose memory is planned.
pub fn generate(program: &Program, sources: &Sources, backend: Backend) -> Generated {
    match backend {
        Backend::Cuda => return gpu::generate(program, sources, gpu::Dialect::Cuda),
        Backend::Hip => return gpu::generate(program, sources, gpu::Dialect::Hip),
        Backend::OpenCl => return gpu::generate(program, sources, gpu::Dialect::OpenCl),
        Backend::C | Backend::Multicore => {}
    }
    let context = c::Context::new(program, sources);
    let code = cpu::program(&context, backend == Backend::Multicore);
    let arithmetic = if code.uses_vectors { "vector.h" } else { "scalar.h" };
    Generated {
        program: runtime_files::join(&["parallel.h", arithmetic]) + &code.tasks + &code.text,
        runtime: runtime_files::join(&["runtime.c"]),
        kernels: None,
        warnings: Vec::new(),
    }
}
