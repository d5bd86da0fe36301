//! Checks whole programs.
//!
//! A file in `accepted` must give no diagnostic; its annotations state what has to be inferred.
//! Each definition in a file in `rejected` has one fault, and the messages are a snapshot.

use std::io;
use std::path::{Path, PathBuf};

use kenaz_base::EntryStructure;
use kenaz_base::Sources;
use kenaz_sema::typed::{ExpKind, Program};

/// Checks the first of some files, and renders the diagnostics.
fn check_files(files: &[(&str, &str)]) -> (Option<Program>, String) {
    let mut sources = Sources::default();
    let mut read = |path: &Path| {
        let file = files.iter().find(|(name, _)| path == Path::new(name));
        file.map(|(_, text)| text.to_string()).ok_or(io::Error::other("no such file"))
    };
    let (program, diagnostics) =
        kenaz_sema::check(Path::new(files[0].0), &mut sources, &mut read).unwrap();
    let alone = kenaz_sema::diagnose(Path::new(files[0].0), &mut Sources::default(), &mut read);
    assert_eq!(alone.unwrap(), diagnostics);
    (program, diagnostics.iter().map(|it| it.render(&sources, false) + "\n\n").collect())
}

fn accept(text: &str) -> Program {
    let (program, messages) = check_files(&[("main.fut", text)]);
    assert_eq!(messages, "");
    program.unwrap()
}

/// The name and text of each file in a folder.
fn programs(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let read = |path: PathBuf| {
        (path.file_stem().unwrap().display().to_string(), std::fs::read_to_string(path).unwrap())
    };
    folder.read_dir().unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn accepted() {
    for (name, text) in programs("accepted") {
        let (program, messages) = check_files(&[(&format!("{name}.fut"), &text)]);
        assert!(program.is_some() && messages.is_empty(), "{messages}");
    }
}

#[test]
fn rejected() {
    for (name, text) in programs("rejected") {
        let (program, messages) = check_files(&[(&format!("{name}.fut"), &text)]);
        assert!(program.is_none(), "{name} was accepted");
        insta::assert_snapshot!(name, messages);
    }
}

#[test]
fn warnings_do_not_reject() {
    let text = "def main (x: i32) (_y: bool) : [2]f32 =\n  let z = 1 in ???
def scalar (x: *i32) = #[sequental] #[for_another_tool] x
def cases (x: i32) = match x case _ -> 0 case 1 -> 1";
    let (program, messages) = check_files(&[("main.fut", text)]);
    assert!(program.is_some());
    insta::assert_snapshot!(messages);
}

#[test]
fn imports_are_relative_and_checked_once() {
    let (program, messages) = check_files(&[
        (
            "main.fut",
            r#"import "lib/a" import "b" import "/prelude/math" def main = reveal hidden"#,
        ),
        ("lib/a.fut", r#"import "../b" def hidden = secret.value entry unexposed = 1i32"#),
        (
            "b.fut",
            "module secret : {type t val value : t val get : t -> i32} = \
                   {type t = i32 def value = 1 def get (x: t) = x} def reveal = secret.get",
        ),
    ]);
    assert_eq!(messages, "");
    assert_eq!(program.unwrap().entries.len(), 1);
}

#[test]
fn broken_imports_are_reported_once() {
    let (_, messages) = check_files(&[
        ("main.fut", "import \"a\"\nimport \"gone.fut\"\ndef main = from_gone"),
        ("a.fut", "import \"main\""),
    ]);
    insta::assert_snapshot!(messages);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let clean = "def main (x: i32) = 1i32 -- one\n\tdef two =\n\tassert (2 > 0) 1 + nothing";
    let saved = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
    let [clean, saved] = [clean, &saved].map(|text| check_files(&[("main.fut", text)]).1);
    assert!(clean.contains("main.fut:1:11") && clean.contains("main.fut:3:21"), "{clean}");
    assert_eq!(clean, saved);
}

#[test]
fn entry_points_describe_their_types() {
    let program = accept(
        "module m : {type t} = {type t = (i32, bool)}
         type point = {y: f32, x: f32}
         -- | Keeps the grid.
         -- As it is.
         #[prop(size(3), a)]
         entry f [n] (grid: *[n][n]point) (hidden: m.t)
                 (a: i8, b: #some ([2]u8) | #none) : *[n][n]point =
           let _ = (hidden, a, b) in grid",
    );
    let entry = &program.entries[0].signature;
    assert_eq!(entry.doc, "Keeps the grid.\nAs it is.");
    assert_eq!(entry.attributes, ["prop(size(3), a)"]);
    let params: Vec<_> = entry
        .params
        .iter()
        .map(|it| (&*it.name, &*it.ty.name, it.consumed, it.ty.is_abstract))
        .collect();
    let expected = [
        ("grid", "[][]point", true, false),
        ("hidden", "m.t", false, true),
        ("in2", "(i8, #none | #some []u8)", false, false),
    ];
    assert_eq!(params, expected);
    assert!(
        matches!(&entry.params[1].ty.structure, EntryStructure::Record(fields) if fields.len() == 2)
    );
    assert!(entry.result_unique);
    assert!(program.defs[program.entries[0].def].function.statics.is_empty());
}

#[test]
fn only_what_an_entry_point_reaches_is_kept() {
    let program =
        accept("def unused = 1i32 def double (x: f32) = f32.(x + x) def main x = double x");
    let names: Vec<_> = program.defs.values().map(|def| &*def.name).collect();
    assert_eq!(names, ["double", "main", "main"]);
    let double = program.defs.values().next().unwrap();
    assert!(matches!(double.function.body.kind, ExpKind::Prim(kenaz_base::PrimOp::Add, ..)));
}

#[test]
fn a_name_is_recursive_only_if_it_shadows_nothing() {
    let program = accept(
        "def down (n: i64) : i64 = if n == 0 then 0 else down (n - 1)
         def length (xs: []i32) : i64 = down (length xs)
         def main xs = length xs",
    );
    let recursive: Vec<_> =
        program.defs.values().filter(|def| def.recursive).map(|def| &*def.name).collect();
    assert_eq!(recursive, ["down"]);
}

#[test]
fn a_size_is_computed_once() {
    let program = accept(
        "def costly (n: i64) = n * n
         def main (n: i64) = let xs = iota (costly n) in (reverse xs, map (\\_ -> xs) xs)",
    );
    let (costly, _) = program.defs.iter().find(|(_, def)| def.name == "costly").unwrap();
    let main = program.defs.values().find(|def| def.name == "main").unwrap();
    assert_eq!(format!("{:?}", main.function).matches(&format!("Global({costly:?},")).count(), 1);
}

#[test]
fn an_abstract_constant_is_copied_only_to_be_overwritten() {
    let copies = |body: &str| {
        let program = accept(&format!(
            "module m : {{type t val zero : t val bump : *t -> *t val get : t -> i32}} = {{
                type t = [1]i32
                def zero = [0i32]
                def bump (x: *t) = x with [0] = 1
                def get (x: t) = x[0]
             }}
             def main (_: i32) = {body}"
        ));
        format!("{:?}", program.defs).matches("Intrinsic(Copy").count()
    };
    assert_eq!(["m.get m.zero", "m.get (m.bump m.zero)", "m.zero"].map(copies), [0, 1, 1]);
}

#[test]
fn sizes_that_double_stay_small() {
    let program = accept(&format!("def main (x: []i32) = {} in x", "let x = x ++ x ".repeat(100)));
    assert_eq!(program.entries[0].signature.result.name, "[]i32");
}

#[test]
fn the_deepest_programs_fit_the_stack() {
    let nested = |depth: usize| {
        format!("def main (x: i32) = {}x{}", "id (".repeat(depth), ")".repeat(depth))
    };
    let check = move || {
        accept(&nested(1990));
        check_files(&[("main.fut", &nested(2001))]).1
    };
    let messages =
        std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
    assert!(messages.contains("nested more than 2000 levels deep"));
}

#[test]
fn types_that_grow_without_measure_are_rejected() {
    let doubling = (0..9).map(|n| format!("def f{} x = f{n} (f{n} x)\n", n + 1));
    let programs = [
        (format!("def f0 x = (x, x)\n{}", doubling.collect::<String>()), "more than 100000 parts"),
        (
            format!("def f (x: i8) = {} in x", "let x = (x, x) ".repeat(99)),
            "more than 100000 parts",
        ),
        (
            format!("def f (x: i8) = {} in x", "let x = [x] ".repeat(256)),
            "more than 255 dimensions",
        ),
    ];
    for (text, expected) in programs {
        let check = move || check_files(&[("main.fut", &text)]).1;
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn(check);
        assert!(thread.unwrap().join().unwrap().contains(expected));
    }
}
