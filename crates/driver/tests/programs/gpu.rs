//! Finds out which GPU back ends can run here, and compiles CUDA kernels where they cannot run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use kenaz_driver::{Backend, Options, Program};
use libtest_mimic::{Completion, Failed};

use crate::{compile, execute, repository};

/// So few threads that every kernel loops, and a scan looks back over several windows of tiles.
pub const TINY_GRID: [&str; 4] =
    ["--param", "default_thread_block_size=32", "--param", "default_num_thread_blocks=3"];

/// Why the back end cannot run here, if it cannot.
pub fn obstacle(backend: Backend) -> Result<Option<String>, Failed> {
    static PROBES: [OnceLock<Result<Option<String>, Failed>>; 2] = [const { OnceLock::new() }; 2];
    PROBES[usize::from(backend == Backend::Cuda)].get_or_init(|| probe(backend)).clone()
}

fn probe(backend: Backend) -> Result<Option<String>, Failed> {
    let program = Program::load(&repository().join("examples/statistics.fut"))?;
    let failure = execute(Command::new(&compile(&program, backend)?).arg("-n"), "[1]")?.err();
    Ok(failure.as_deref().and_then(absence))
}

/// The first sentence of a message about a missing tool or device. Any other failure is for the
/// tests to show.
fn absence(message: &str) -> Option<String> {
    let signs = ["Cannot find", "There is no OpenCL device", "needs an NVIDIA GPU"];
    let sentence = message.trim_start_matches("Error: ").lines().next()?.split(". ").next()?;
    signs.iter().any(|sign| message.contains(sign)).then(|| sentence.to_string())
}

/// A skip, unless `KENAZ_REQUIRE` lists the tool.
pub fn skip(tool: &str, reason: &str) -> Result<Completion, Failed> {
    let required = std::env::var("KENAZ_REQUIRE").unwrap_or_default();
    if required.split(',').any(|name| name == tool) {
        return Err(format!("KENAZ_REQUIRE lists {tool}. {reason}").into());
    }
    Ok(Completion::ignored_with(format!("skipped: {reason}")))
}

static NVRTC_DRIVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let executable = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvrtc");
    let status = Command::new(std::env::var("CC").as_deref().unwrap_or("cc"))
        .current_dir(repository())
        .args(["-Icrates/codegen/runtime", "crates/driver/tests/programs/nvrtc.c"])
        .args(["-lm", "-lpthread", "-ldl", "-o"])
        .arg(&executable)
        .status();
    assert!(status.expect("a C compiler").success());
    executable
});

/// The environment in which a CUDA executable finds our test double for the driver and NVRTC.
pub static STAND_IN: LazyLock<Option<[(&str, PathBuf); 2]>> = LazyLock::new(|| {
    let sources = repository().join("crates/driver/tests/programs/stand_in");
    let header = sources.join("device.h");
    let checked =
        Command::new("c++").args(["-std=c++17", "-fsyntax-only", "-xc++"]).arg(&header).output();
    checked.ok().filter(|output| output.status.success())?;
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
    let folder = home.join("lib");
    std::fs::create_dir_all(&folder).unwrap();
    for name in ["libcuda.so.1", "libnvrtc.so"] {
        let status = Command::new("cc")
            .current_dir(repository())
            .args(["-shared", "-fPIC", "-Icrates/codegen/runtime"])
            .arg(format!("-DDEVICE_HEADER={header:?}"))
            .args([sources.join("driver.c"), "-ldl".into(), "-o".into(), folder.join(name)])
            .status();
        assert!(status.expect("a C compiler").success());
    }
    Some([("CUDA_HOME", home), ("LD_LIBRARY_PATH", folder)])
});

pub fn compile_kernels(path: &Path) -> Result<Completion, Failed> {
    let compiled = Program::load(path)?.compile(Options { backend: Backend::Cuda, safe: false })?;
    let kernels = compiled.kernels().ok_or("there are no kernels")?;
    match execute(&mut Command::new(&*NVRTC_DRIVER), kernels)? {
        Ok(_) => Ok(Completion::Completed),
        Err(message) => skip("nvrtc", &absence(&message).ok_or(message)?),
    }
}

/// Holds our declarations of a driver's functions and constants to the vendor's header.
pub fn compare_declarations(backend: Backend) -> Result<Completion, Failed> {
    let mut command = Command::new(std::env::var("CC").as_deref().unwrap_or("cc"));
    command.current_dir(repository()).args(["-fsyntax-only", "-Icrates/codegen/runtime"]);
    if backend == Backend::Cuda {
        let home = std::env::var("CUDA_HOME").unwrap_or_else(|_| "/usr/local/cuda".to_string());
        command.args(["-DCUDA", &format!("-I{home}/include")]);
    }
    let output = command.arg("crates/driver/tests/programs/declarations.c").output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        true => Ok(Completion::Completed),
        false if message.contains("HEADER_IS_MISSING") => {
            skip("headers", &format!("The headers of {backend:?} are not installed"))
        }
        false => Err(message.into()),
    }
}
