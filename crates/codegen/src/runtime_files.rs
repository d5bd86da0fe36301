//! The C runtime's files, embedded, and joined into text that needs no include path.

use rustc_hash::FxHashSet;

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../runtime/", $path))),)*] };
}

const FILES: &[(&str, &str)] = embed![
    "failure.c",
    "gpu/cuda.c",
    "gpu/cuda_api.h",
    "gpu/device.c",
    "gpu/device_memory.c",
    "gpu/driver.h",
    "gpu/gpu.c",
    "gpu/gpu.h",
    "gpu/kernels/bins.h",
    "gpu/kernels/block_scan.h",
    "gpu/kernels/common.h",
    "gpu/kernels/cuda.h",
    "gpu/kernels/light_map.h",
    "gpu/kernels/map.h",
    "gpu/kernels/needs_f64.h",
    "gpu/kernels/opencl.h",
    "gpu/kernels/reduce.h",
    "gpu/kernels/scan.h",
    "gpu/kernels/tile.h",
    "gpu/kernels/transpose.h",
    "gpu/launch.h",
    "gpu/nvrtc.c",
    "gpu/opencl.c",
    "gpu/opencl_api.h",
    "gpu/operations.c",
    "internal.h",
    "main.c",
    "memory.c",
    "options.c",
    "parallel.h",
    "profile.c",
    "runtime.c",
    "runtime.h",
    "scalar.h",
    "threads.c",
    "value_print.c",
    "value_read.c",
    "vector.h",
    "vector_arithmetic.h",
    "vector_avx512.h",
    "vector_generic.h",
    "vector_math.h",
    "vector_memory.h",
];

/// These files, each with its quoted includes in place. No file appears twice.
pub fn join(paths: &[&str]) -> String {
    let (mut text, mut seen) = (String::new(), FxHashSet::default());
    paths.iter().for_each(|path| append(path, &mut seen, &mut text));
    text
}

fn append(path: &str, seen: &mut FxHashSet<String>, text: &mut String) {
    if !seen.insert(path.to_string()) {
        return;
    }
    let (_, contents) = FILES.iter().find(|(name, _)| *name == path).expect("an embedded file");
    for line in contents.lines() {
        match line.strip_prefix("#include \"").and_then(|rest| rest.split('"').next()) {
            Some(included) => append(&beside(path, included), seen, text),
            None => text.extend([line, "\n"]),
        }
    }
}

fn beside(path: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = path.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}
