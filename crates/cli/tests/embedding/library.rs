use serde_json::{Value, json};

use crate::project;
use crate::support::{Expect, Project, text};

/// Builds `client` without a warning, and runs it.
fn run_client(project: &Project, compiler: &str, words: &[&str]) {
    let mut command = project.command(compiler, "");
    command.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-o", "client"]).args(words);
    command.args(["-lm", "-lpthread", "-ldl"]).succeeds();
    project.command("./client", "").succeeds();
}

fn manifest(project: &Project, name: &str) -> Value {
    serde_json::from_slice(&project.read(name)).unwrap()
}

#[test]
fn a_client_uses_every_kind_of_value_and_leaks_nothing() {
    let project = project();
    project.kenaz(&["multicore", "--library", "shapes.fut"]).succeeds();
    let sanitisers = ["-fsanitize=address", "--param=asan-stack=0"];
    let words = ["-O1", "-DKENAZ_MAX_LANES=4", "shapes.c", "client.c"];
    run_client(&project, "cc", &[&sanitisers[..], &words].concat());

    let manifest = manifest(&project, "shapes.json");
    let add = &manifest["entry_points"]["add"];
    assert_eq!(
        (&add["doc"], &add["attributes"]),
        (&json!("Adds two numbers."), &json!(["note(pure)"]))
    );
    let extremes = &manifest["entry_points"]["extremes"];
    assert_eq!(extremes["output"], json!({"type": "(i64, i64)", "unique": false}));
    assert_eq!(manifest["types"]["shape"]["sum"]["variants"][2]["payload"], json!(["[]point"]));
}

#[test]
#[ignore = "needs an OpenCL device"]
fn the_same_client_runs_on_a_device() {
    let project = project();
    project.kenaz(&["opencl", "--library", "shapes.fut"]).succeeds();
    run_client(&project, "cc", &["shapes.c", "client.c"]);
}

fn run_old_client(compiler: &str) -> Project {
    let project = project();
    project.kenaz(&["c", "-o", "old", "--lib", "old.fut"]).env("KENAZ_ABI", "0.25").succeeds();
    run_client(&project, compiler, &["-O2", "old_client.c"]);
    project
}

#[test]
fn an_old_client_gets_the_parts_of_a_tuple_from_the_widest_vectors() {
    let manifest = manifest(&run_old_client("cc"), "old.json");
    let output = json!({"type": "f32", "unique": false});
    assert_eq!(manifest["entry_points"]["extremes"]["outputs"], json!([output, output]));
    assert_eq!(manifest["types"].as_object().unwrap().keys().collect::<Vec<_>>(), ["[]f32"]);
}

#[test]
#[ignore = "needs Clang"]
fn clang_builds_each_vector_width() {
    run_old_client("clang");
}

#[test]
fn every_back_end_exports_only_what_its_header_declares() {
    let project = project();
    for backend in ["c", "cuda", "hip", "opencl"] {
        project.kenaz(&[backend, "--library", "-o", "out.v1", "old.fut"]).succeeds();
        let flags = ["-std=c99", "-Wall", "-Werror", "-DKENAZ_MAX_LANES=4", "-c", "out.v1.c"];
        project.command("cc", "").args(flags).succeeds();
        let mut nm = project.command("nm", "");
        let symbols = text(&nm.args(["-gP", "--defined-only", "out.v1.o"]).succeeds().stdout);
        let mut defined: Vec<&str> = symbols.lines().flat_map(|it| it.split(' ').next()).collect();
        let header = text(&project.read("out.v1.h"));
        let functions = header.lines().filter(|line| line.ends_with(");"));
        let mut declared: Vec<&str> =
            functions.flat_map(|line| line.split('(').next()?.rsplit([' ', '*']).next()).collect();
        declared.sort();
        defined.sort();
        assert_eq!(defined, declared, "{backend}");
    }
}

#[test]
fn any_definition_can_be_made_an_entry_point() {
    let project = project();
    project.kenaz(&["c", "--library", "--entry-point", "double", "p.fut"]).succeeds();
    assert!(text(&project.read("p.h")).contains("int futhark_entry_double("));
    project.kenaz(&["c", "--entry-point", "triple", "p.fut"]).fails(&["does not define `triple`"]);
}

#[test]
fn types_that_share_a_name_stay_apart() {
    let project = Project::new(
        "module a = {type t = {x: i32}  type w = {inner: t}}
         module b = {type t = {y: f32}  type w = {inner: t}}
         type a_w = {z: bool}
         entry f (_: a.w) (_: b.w) (_: a_w) = 0i32",
    );
    project.kenaz(&["c", "--library", "p.fut"]).succeeds();
    let manifest = manifest(&project, "p.json");
    let types = manifest["types"].as_object().unwrap();
    assert_eq!(types.keys().collect::<Vec<_>>(), ["a.w", "a_w", "b.w", "t", "t'"]);
    assert_eq!(types["a.w"]["ctype"], "struct futhark_opaque_a_w *");
    project.command("cc", "").args(["-fsyntax-only", "-DKENAZ_MAX_LANES=4", "p.c"]).succeeds();
}
