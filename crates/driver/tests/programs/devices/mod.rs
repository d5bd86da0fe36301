//! The host side of the GPU back ends: choosing a device, bad devices, the cache and the C API.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use kenaz_driver::{Abi, Backend, Options, Program};
use kenaz_tools::blocks::Pattern;
use libtest_mimic::{Completion, Failed, Trial};
use tempfile::TempDir;

use crate::gpu::{self, c_compiler, own_file};
use crate::{compile, matches};

type Check = fn(&Device) -> Result<(), Failed>;

const STAND_INS: &[Backend] = &[Backend::Cuda, Backend::Hip];
const ALL: &[Backend] = &[Backend::Cuda, Backend::Hip, Backend::OpenCl];
const CHECKS: [(&str, Check, &[Backend]); 10] = [
    ("choice", devices_are_listed_and_chosen, STAND_INS),
    ("platforms", platforms_are_listed_and_chosen, &[Backend::OpenCl]),
    ("extensions", a_missing_extension_is_named, &[Backend::OpenCl]),
    ("memory", the_pool_is_emptied_before_memory_runs_out, &[Backend::Cuda]),
    ("empty", empty_arrays_launch_nothing, &[Backend::Cuda]),
    ("cache", the_cache_is_private_and_mends_itself, &[Backend::Cuda]),
    ("dumps", dumped_kernels_can_be_loaded, &[Backend::Cuda]),
    ("options", options_reach_the_device, &[Backend::Cuda]),
    ("profile", kernels_are_timed_by_position, ALL),
    ("library", contexts_serve_any_thread_and_leak_nothing, ALL),
];

pub fn trials() -> impl Iterator<Item = Trial> {
    CHECKS.into_iter().flat_map(|(name, check, backends)| {
        backends.iter().map(move |&backend| {
            let name = format!("devices::{name}::{}", backend.name());
            Trial::ignorable_test(name, move || run(check, backend))
        })
    })
}

fn run(check: Check, backend: Backend) -> Result<Completion, Failed> {
    let environment = match (backend, &*gpu::STAND_IN) {
        (Backend::OpenCl, _) => match gpu::obstacle(backend)? {
            Some(reason) => return gpu::skip("opencl", &reason),
            None => Vec::new(),
        },
        (_, Some(environment)) => environment.clone(),
        (_, None) => return gpu::skip("stand-in", gpu::NO_STAND_IN),
    };
    check(&Device { backend, environment, scratch: TempDir::new()? })?;
    Ok(Completion::Completed)
}

struct Device {
    backend: Backend,
    environment: gpu::Environment,
    scratch: TempDir,
}

impl Device {
    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment.iter().cloned()).current_dir(&self.scratch);
        command
    }

    /// The program, with options that are separated by spaces.
    fn with(&self, options: &str) -> Command {
        static BUILT: [OnceLock<PathBuf>; 3] = [const { OnceLock::new() }; 3];
        let position = ALL.iter().position(|&backend| backend == self.backend).unwrap();
        let executable = BUILT[position].get_or_init(|| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("device{position}"));
            fs::copy(compile(&program(), self.backend).unwrap(), &path).unwrap();
            path
        });
        let mut command = self.command(executable);
        command.args(options.split(' '));
        command
    }
}

fn program() -> Program {
    Program::load(&own_file("devices/program.fut")).unwrap()
}

/// Holds the exit status, and standard output followed by standard error, to a pattern.
fn expect(command: &mut Command, input: &str, status: i32, pattern: &str) -> Result<(), Failed> {
    let output = crate::output_of(command, input.as_bytes())?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.code() != Some(status) {
        return Err(format!("{command:?} ended with {}:\n{text}", output.status).into());
    }
    Ok(matches(&text, &Pattern::new(pattern)?)?)
}

/// Runs `sums`, whose results must come before `pattern`.
fn sums(command: &mut Command, pattern: &str) -> Result<(), Failed> {
    expect(command.arg("-esums"), "[1, 2]", 0, &format!(r"^\[1f64, 3f64\]\n.*{pattern}"))
}

fn refused(command: &mut Command, pattern: &str) -> Result<(), Failed> {
    expect(command.arg("-esums"), "[1, 2]", 1, pattern)
}

fn devices_are_listed_and_chosen(device: &Device) -> Result<(), Failed> {
    let among = |count: &str, options| {
        let mut command = device.with(options);
        command.env("STAND_IN_DEVICES", count);
        command
    };
    let list = "#0: Stand-in A[^\n]*\n *#1: Stand-in B[^\n]*\n$";
    expect(&mut among("2", "--list-devices"), "", 0, list)?;
    sums(&mut among("2", "-L"), "Using Stand-in A")?;
    sums(&mut among("2", "-L -d#1"), "Using Stand-in B")?;
    sums(among("2", "-L --device").arg("in B"), "Using Stand-in B")?;
    refused(&mut among("2", "-d#2"), &format!("no (CUDA|HIP) device `#2`.*{list}"))?;
    refused(&mut among("0", "-L"), "cannot find a GPU.*needs an (NVIDIA|AMD) GPU")
}

fn platforms_are_listed_and_chosen(device: &Device) -> Result<(), Failed> {
    expect(&mut device.with("--list-devices"), "", 0, "^#0: .+, on platform #[0-9]+: .")?;
    sums(&mut device.with("-p#0 -d#0"), "")?;
    refused(&mut device.with("-p Glide"), "no OpenCL device on a platform `Glide`.*#0: ")
}

fn a_missing_extension_is_named(device: &Device) -> Result<(), Failed> {
    let library = device.file("lesser.so");
    let mut compiler = c_compiler("devices/lesser.c", device.backend);
    expect(compiler.args(["-shared", "-fPIC", "-ldl", "-o"]).arg(&library), "", 0, "")?;
    for (extension, need) in [("cl_khr_fp64", "f64"), ("cl_khr_int64_base", "atomic operations")] {
        let mut command = device.with("-n");
        command.env("LD_PRELOAD", &library).env("HIDDEN_EXTENSION", extension);
        refused(&mut command, &format!("{need}, which .+ lacks"))?;
    }
    Ok(())
}

fn the_pool_is_emptied_before_memory_runs_out(device: &Device) -> Result<(), Failed> {
    let mut command = device.with("-ein_turn");
    command.env("STAND_IN_MEMORY", "16000000");
    expect(&mut command, "[450000, 1600000]", 0, "^4099996i64")?;
    let message = "cannot allocate 1990000 elements of 8 bytes on Stand-in A.*has 16000000 bytes";
    expect(&mut command, "[1990000]", 1, message)?;
    expect(&mut command, "[4611686018427387904]", 1, "Out of memory.*Stand-in A")
}

fn empty_arrays_launch_nothing(device: &Device) -> Result<(), Failed> {
    let mut command = device.with("-n -L -eeverything");
    for shape in ["[0][0]", "[0][5]", "[5][0]"] {
        expect(&mut command, &format!("empty({shape}i32)"), 0, "Launched 0 kernels")?;
    }
    expect(&mut command, "[[1]]", 0, "Launched [1-9]")
}

fn the_cache_is_private_and_mends_itself(device: &Device) -> Result<(), Failed> {
    let (built, found) = ("Compiling the kernels into", "Found the kernels in");
    let run = |options: &str, pattern: &str| {
        sums(device.with(options).env("KENAZ_CACHE_DIR", device.file("cache")), pattern)
    };
    run("-L", built)?;
    run("-L", found)?;
    let folder = device.file("cache/kernels");
    let sound = fs::read(folder.read_dir()?.next().unwrap()?.path())?;
    let mut flipped = sound.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (content, outcome) in [(&sound[..], found), (&flipped, built), (&sound[..99], built)] {
        fs::write(device.file("mine"), content)?;
        run("-L --cache-file mine", &format!("{outcome} mine"))?;
    }
    run("-L --cache-file mine", found)?;
    run("-L --cache-file mine --build-option -DOTHER", built)?;
    run("--cache-file cache", "Warning: cannot write the cache file cache")?;
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777))?;
    run("-L", "Using [^\n]*\nRan")
}

fn dumped_kernels_can_be_loaded(device: &Device) -> Result<(), Failed> {
    expect(&mut device.with("--dump-cuda text"), "", 0, "^$")?;
    expect(&mut device.with("--load-cuda text --dump-ptx code"), "", 0, "^$")?;
    sums(&mut device.with("--load-ptx code"), "")?;
    refused(&mut device.with("--load-ptx text"), "cannot load the kernels.*read from text")?;
    refused(&mut device.with("--load-cuda absent"), "Cannot read absent")?;
    fs::write(device.file("text"), "nonsense")?;
    refused(&mut device.with("--load-cuda text"), "NVRTC cannot compile")
}

fn options_reach_the_device(device: &Device) -> Result<(), Failed> {
    let grid = "-D -ein_turn --unified-memory=1 --default-group-size=100 --default-num-groups=3";
    expect(&mut device.with(grid), "[9999]", 0, "^19996i64.*: 3 blocks of 64 threads")?;
    refused(&mut device.with("--default-num-groups=-1"), "needs a number")?;
    refused(&mut device.with("--unified-memory=3"), "needs 0, 1 or 2")?;
    expect(&mut device.with("--help"), "", 0, "-d, --device NAME +use the first")
}

fn kernels_are_timed_by_position(device: &Device) -> Result<(), Failed> {
    let row = r"\n +[1-9]\d* +300 +0 +\S*program.fut:9:\d+ k\d+_map\n";
    let pattern = format!(r"{row}.*Launched \d+ kernels.*\d{{7}} bytes of device memory");
    expect(&mut device.with("-P -ein_turn"), &format!("[{}]", "999,".repeat(300)), 0, &pattern)
}

/// The test double for CUDA ends a process that leaks, or calls it without a current context.
fn contexts_serve_any_thread_and_leak_nothing(device: &Device) -> Result<(), Failed> {
    let compiled = program().compile(Options { backend: device.backend, safe: false })?;
    let library = compiled.library(Abi::default());
    fs::write(device.file("program.h"), library.header)?;
    fs::write(device.file("program.c"), library.source)?;
    let mut compiler = c_compiler("devices/client.c", device.backend);
    compiler.current_dir(&device.scratch).args(["-std=c99", "-Wall", "-Werror", "-I."]);
    expect(compiler.args(["program.c", "-lm", "-lpthread", "-ldl", "-o", "client"]), "", 0, "")?;
    expect(device.command(&device.file("client")).arg("kept"), "", 0, "")
}
