//! A short run of the program generator, on the CPU back ends.

use kenaz_fuzz::{Case, Judge, generate};

fn agree(backend: &str, seeds: std::ops::Range<u64>) {
    let judge = Judge {
        compiler: env!("CARGO_BIN_EXE_kenaz").into(),
        backend: backend.into(),
        params: Vec::new(),
    };
    let cases: Vec<Case> = seeds.map(generate).collect();
    let found: Vec<String> = judge.judge(&cases).unwrap().iter().map(ToString::to_string).collect();
    assert!(found.is_empty(), "{}", found.concat());
}

#[test]
fn sequential_code_agrees_with_the_interpreter() {
    agree("c", 0..8);
}

#[test]
fn threaded_code_agrees_with_the_interpreter() {
    agree("multicore", 8..16);
}
