//! Emits a host program that drives a GPU, and its kernels in CUDA, HIP or OpenCL.

mod arrays;
mod bins;
mod blocks;
mod calls;
mod device;
mod folds;
mod frame;
mod host;
mod kernel;
mod maps;
mod on_host;
mod serial;
mod survey;
mod tile;
mod together;
mod transpose;
mod versions;

use kenaz_base::Sources;
use kenaz_ir::Program;

use crate::Emitted;
use crate::c::{Context, Sequential, Writer, emit, module, text};
use calls::Calls;
use device::Device;
use host::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    Hip,
    OpenCl,
}

impl Dialect {
    fn name(self) -> &'static str {
        match self {
            Dialect::Cuda => "cuda",
            Dialect::Hip => "hip",
            Dialect::OpenCl => "opencl",
        }
    }
}

/// The program's memory must be planned.
pub fn generate(program: &Program, sources: &Sources, dialect: Dialect) -> Emitted {
    let program = &calls::pass_constants(program.clone());
    let (context, calls) = (Context::new(program, sources), Calls::of(program));
    let mut host = Host::new(Device::new(&context, &calls, dialect));
    program.functions.keys().for_each(|&id| module::prototype(&mut host, id));
    module::program(&mut host, ".module = &module, .threaded = RUNS_ON_HOST");
    let Host { out, device, mut cpu, cpu_functions, warnings, uses_threads, .. } = host;

    emit!(cpu, "#define RUNS_ON_HOST {uses_threads}");
    emit!(cpu, "static const kz_module module;");
    module::constants_type(&mut cpu);
    cpu_functions.iter().for_each(|&id| module::prototype(&mut cpu, id));
    let head = std::mem::take(cpu.out()).finish();
    cpu_functions.iter().for_each(|&id| module::function(&mut cpu, id));
    let cpu = cpu.finish();

    let arithmetic = if cpu.uses_vectors { "vector.h" } else { "scalar.h" };
    let (tail, kernels) = describe_device(device);
    Emitted {
        headers: vec!["parallel.h", arithmetic, "gpu/gpu.h"],
        code: [head, cpu.tasks, cpu.text, out.finish(), tail].concat(),
        kernels: Some(kernels),
        warnings,
    }
}

/// The tables through which the runtime knows the kernels, and the kernels' text.
fn describe_device(device: Device) -> (String, String) {
    let mut out = Writer::default();
    let count = device.forms.len();
    out.open("\nstatic int explain(kz_thread *thread, int check, const int64_t *values)");
    for (number, message) in device.messages.iter().enumerate() {
        emit!(out, "if (check == {number}) return {message};");
    }
    emit!(out, "return 1;");
    out.close();
    out.open("\nstatic const kz_operation_form forms[] =");
    device.forms.iter().for_each(|form| emit!(out, "{{{form}}},"));
    emit!(out, "{{0}}");
    out.close_with(";");
    let (kernels, uses_f64) = device.finish();
    out.open("\nstatic const char kernel_text[] =");
    kernels.split_inclusive('\n').for_each(|line| emit!(out, "{}", text::string(line)));
    out.close_with(";");
    emit!(
        out,
        "static const kz_module module = {{kernel_text, {uses_f64}, {count}, forms, explain}};"
    );
    (out.finish(), kernels)
}
