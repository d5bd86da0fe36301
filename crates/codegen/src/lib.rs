//! Plans memory and emits C and GPU kernels.

mod c;
mod cpu;
mod gpu;
mod library;
mod plan;
mod runtime_files;

use kenaz_base::{Diagnostic, Signature, Sources};
use kenaz_ir::Program;

pub use library::{Abi, Library};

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

    /// As on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Backend::C => "c",
            Backend::Multicore => "multicore",
            Backend::Cuda => "cuda",
            Backend::Hip => "hip",
            Backend::OpenCl => "opencl",
        }
    }

    fn runtime_files(self) -> [&'static str; 2] {
        let space = match self {
            Backend::C | Backend::Multicore => "host_space.c",
            Backend::Cuda => "gpu/cuda.c",
            Backend::Hip => "gpu/hip.c",
            Backend::OpenCl => "gpu/opencl.c",
        };
        ["runtime.c", space]
    }
}

/// What calls a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// Another program, through `embed.h`.
    Embedder,
    Executable,
    Server(Abi),
}

/// A program in C. With the runtime, it makes two translation units.
pub struct Generated {
    backend: Backend,
    headers: Vec<&'static str>,
    code: String,
    signatures: Vec<Signature>,
    /// The name and the class of each tuning parameter.
    tuning: Vec<(String, String)>,
    /// The text that the program compiles for its device.
    pub kernels: Option<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Generated {
    /// It defines `kz_compiled_program`.
    pub fn program(&self, host: Host) -> String {
        let program = runtime_files::join(&self.headers) + &self.code;
        if let Host::Server(abi) = host { program + &self.tables(abi) } else { program }
    }

    /// The program as up to `most` translation units, if it is large enough to gain from compiling
    /// them side by side.
    pub fn pieces(&self, host: Host, most: usize) -> Vec<String> {
        const LEAST_BYTES: usize = 60_000;
        let count = if self.backend.is_gpu() { 1 } else { most.min(self.code.len() / LEAST_BYTES) };
        if count < 2 {
            return vec![self.program(host)];
        }
        let piece = |number| {
            let program = self.program(if number == 0 { host } else { Host::Embedder });
            format!("#define KZ_PIECES {count}\n#define KZ_PIECE {number}\n{program}")
        };
        (0..count).map(piece).collect()
    }

    pub fn runtime(&self, host: Host) -> String {
        runtime(self.backend, host)
    }
}

/// The same for every program of a back end.
pub fn runtime(backend: Backend, host: Host) -> String {
    let main = match host {
        Host::Embedder => None,
        Host::Executable => Some("main.c"),
        Host::Server(_) => Some("server/main.c"),
    };
    let options = main.and(backend.is_gpu().then_some("gpu/options.c"));
    let files: Vec<_> = backend.runtime_files().into_iter().chain(options).chain(main).collect();
    runtime_files::join(&files)
}

/// What a back end makes of a program.
struct Emitted {
    /// The runtime's files that `code` needs before it.
    headers: Vec<&'static str>,
    code: String,
    kernels: Option<String>,
    warnings: Vec<Diagnostic>,
}

/// Turns the arrays of a parallelised program into buffers.
pub fn plan_memory(program: &mut Program, backend: Backend) {
    if backend.is_gpu() { plan::plan(program) } else { drop(plan_for_cpu(program)) }
}

/// Gives the origins of the tiled nests.
fn plan_for_cpu(program: &mut Program) -> Vec<kenaz_ir::Origin> {
    cpu::pack_reused_rows(program);
    plan::plan(program);
    cpu::tile(program)
}

/// Notes on what the CPU back ends make of a program, given as it was lowered and as it is once
/// parallelised.
pub fn explain(lowered: &Program, mut program: Program, sources: &Sources) -> Vec<Diagnostic> {
    let mut written = rustc_hash::FxHashSet::default();
    let functions = lowered.functions.values().flat_map(|function| &function.body.stmts);
    for stmt in lowered.constants.iter().chain(functions) {
        stmt.walk(&mut |stmt| {
            if let kenaz_ir::Op::Seg(_) = stmt.op {
                written.extend(lowered.tables.frames(stmt.origin).next());
            }
        });
    }
    let tiled = plan_for_cpu(&mut program);
    cpu::explain(&c::Context::new(&program, sources), &written, &tiled)
}

/// C for a program whose memory is planned.
pub fn generate(program: &Program, sources: &Sources, backend: Backend) -> Generated {
    let Emitted { headers, code, kernels, warnings } = match backend {
        Backend::Cuda => gpu::generate(program, sources, gpu::Dialect::Cuda),
        Backend::Hip => gpu::generate(program, sources, gpu::Dialect::Hip),
        Backend::OpenCl => gpu::generate(program, sources, gpu::Dialect::OpenCl),
        Backend::C | Backend::Multicore => emit_for_cpu(program, sources, backend),
    };
    let signatures = program.entries.iter().map(|entry| entry.signature.clone()).collect();
    let tuning = c::module::tuning_parameters(program);
    Generated { backend, headers, code, signatures, tuning, kernels, warnings }
}

fn emit_for_cpu(program: &Program, sources: &Sources, backend: Backend) -> Emitted {
    let context = c::Context::new(program, sources);
    let code = cpu::program(&context, backend == Backend::Multicore);
    Emitted {
        headers: vec!["parallel.h", if code.uses_vectors { "vector.h" } else { "scalar.h" }],
        code: code.tasks + &code.text,
        kernels: None,
        warnings: Vec::new(),
    }
}
