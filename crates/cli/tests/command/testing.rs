//! `kenaz test`.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::support::{Expect, Project};

const EVERY_KIND: &str = r#"-- ==
-- input { 2 [1, 2.5] } output { 7f32 2i64 }
-- input @ data/in.gz output @ data/out
-- random input { 2f32 [100]f32 } auto output
-- script input { (2, ramp 3i64) } output { 6f32 3i64 }
-- script input { let (scale, xs) = $loaddata "data/in.gz" in (xs[1], [scale, 1]) }
-- output { 20f32 2i64 }
-- script input @ data/script
-- input { 0 [1] } error: Assertion is false
-- notest input { 1 [1] } output { 0 }
-- no_c compiled input { 1 [1] } output { 0 }
def main (scale: f32) (xs: []f32) = assert (scale != 0) (scale * f32.sum xs, length xs)

entry ramp (n: i64) = map f32.i64 (iota n)

-- ==
-- entry: nested
-- input { 1 [2, 3] } output { [1, 3] true }
-- script input { ((1, [2, 3]), ()) }
entry nested (x: i32, xs: *[]i32) () = (xs with [0] = x, (true, ()))

-- The greatest element sets the tolerance of all.
-- ==
-- entry: ramp
-- input { 3 } output { [0.003f32, 1, 2] }

-- ==
-- entry: widest
-- script input { (pairs 4).all } output { 3i64 }
entry pairs (n: i64) = {all = zip (iota n) (ramp n)}
entry widest (pairs: [](i64, f32)) = i64.maximum (map (.0) pairs)
"#;

#[test]
fn every_kind_of_case_passes_and_leaves_no_file() {
    let project = Project::new(format!("\u{feff}{}", EVERY_KIND.replace('\n', "\r\n")));
    let mut packed = GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(b"3f32 [4f32, 5f32]").unwrap();
    project.write("data/in.gz", packed.finish().unwrap());
    project.write("data/out", "27f32 2i64");
    project.write("data/script", "let xs = ramp 2\nin (1, xs)\n");
    project.kenaz(&["test", "."]).prints("1 passed, 0 failed, 0 skipped\n");
    project.kenaz(&["test", "-i", "p.fut"]).reports(0, &["is not interpreted", "1 passed"]);
    assert_eq!(project.list("."), ["data", "input", "p.fut"]);
    assert_eq!(project.list("data"), ["in.gz", "out", "script"]);
}

#[test]
fn each_wrong_case_is_reported() {
    let project = Project::new(
        r#"-- ==
-- "value" input { [1, 2] 0 } output { [1, 2] }
-- "type" input { [1] 0 } output { [2i64] }
-- "no failure" input { [1] 0 } error: bounds
-- "other failure" input { [1] 1 } error: division
-- "failure" input { [1] 1 }
-- "unreadable" input { [1] true } error: .
-- "absent" input @ absent.in
-- "right" input { [1] 0 } output { [2] }

-- ==
-- entry: other
-- input { }
def main (xs: []i32) (i: i64) = map (+ xs[i]) xs
"#,
    );
    for mode in ["-c", "-i"] {
        project.kenaz(&["test", mode, "p.fut"]).reports(
            1,
            &[
                "FAILED p.fut\n  `main` on value:\n    Wrong result: value 0 at [0] is 2i32, not 1i32.",
                "has type [1]i32, not [1]i64",
                "like /bounds/, but the run succeeded",
                "like /division/, but got:\n    Error: Index [1] out of bounds",
                "on failure:",
                "expected i64, but found `true`",
                "Cannot read absent.in",
                "no entry point `other`",
                "0 passed, 1 failed",
            ],
        );
    }
    project.kenaz(&["test", "-t", "p.fut"]).reports(0, &["1 passed"]);
    project.kenaz(&["test", "--backend=ispc", "p.fut"]).fails(&["no back end `ispc`"]);
    project.kenaz(&["test", "absent"]).fails(&["Cannot read absent"]);
}

#[test]
fn compile_errors_and_warnings_must_occur_but_their_wording_is_free() {
    let (wrong, right, unused) =
        ("def main : i32 = true", "def main = 1i32", "def main (x: i32) = let y = x in x");
    let project = Project::new(format!("-- ==\n-- error: Futhark's words\n{wrong}"));
    project.write("q.fut", format!("-- ==\n-- warning: Futhark's words\n{unused}"));
    project.write("r.fut", format!("-- ==\n-- tags {{ slow }}\n-- structure {{ Map 1 }}\n{wrong}"));
    let run =
        |more: &[&str]| project.kenaz(&[&["test", "-t", ".", "--exclude=slow"], more].concat());
    run(&[]).reports(
        0,
        &["`structure`", "in other words", "tag `slow`", "2 passed, 0 failed, 1 skipped"],
    );
    run(&["--match-wording"]).reports(1, &["0 passed, 2 failed"]);
    project.write("p.fut", format!("-- ==\n-- error: .\n{right}"));
    project.write("q.fut", format!("-- ==\n-- warning: .\n{right}"));
    project.write("s.fut", format!("-- ==\n-- warning: ^$\n{unused}"));
    project.write("t.fut", format!("-- ==\n-- inptu {{ }}\n{right}"));
    run(&[]).reports(1, &["test block at ./t.fut:2", "0 passed, 4 failed"]);
}

#[test]
fn a_tuning_file_is_read_unasked() {
    let project =
        Project::new("-- ==\n-- input { } output { 7i64 }\ndef main = #[param(knob)] 1i64");
    project.write("p.fut.tuning", "knob=7\nmain.suff_outer_par_0=1\n");
    project.kenaz(&["test", "p.fut"]).reports(0, &["unknown tuning parameter", "1 passed"]);
    project.kenaz(&["test", "p.fut", "--no-tuning"]).reports(1, &["is 1i64, not 7i64"]);
    project.kenaz(&["test", "p.fut", "--no-tuning", "-p", "--param=knob=7"]).succeeds();
}

#[test]
fn a_failing_constant_is_the_error_of_a_case() {
    let source = "-- ==\n-- input { 1 } error: bounds\ndef c = (iota 2)[opaque 2]\ndef main (x: i64) = x + c";
    Project::new(source).kenaz(&["test", "p.fut"]).reports(0, &["1 passed"]);
}

#[test]
fn a_counterexample_is_found_and_shrunk() {
    let project = Project::new(
        "-- ==
-- property: holds bounded positive even fails ill_typed
#[prop] entry holds (xs: *[][]f32) = length (flatten xs) <= 100
#[prop] entry bounded (xs: []i32) = all (< 100) xs

type shape = #dot | #box u8
#[noinline] #[prop] entry positive (xs: [](shape, {on: bool})) =
  all (\\(s, r) -> match s case #box n -> n < 3 || !r.on case #dot -> true) xs

entry large (size: i64) (_: u64) = 2 * size + 1
entry less (x: i64) (_: u64) = i64.max 5 (x - 2)
#[prop(gen(large), shrink(less), size(20))] entry even (x: i64) = x % 2 == 0

#[prop] entry fails (xs: []u8) = xs[0] <= u8.maximum xs
#[prop(gen(less))] entry ill_typed (x: i32) = x == 0
",
    );
    project.kenaz(&["test", "p.fut", "--seed=1"]).reports(
        1,
        &[
            "FAILED p.fut\n  property `bounded`",
            "--seed=1.\n    Counterexample: [100i32]\n",
            "Counterexample: [((#box 3u8), {on = true})]\n",
            "Counterexample: 5i64\n",
            "Counterexample: empty([0]u8)\n",
            "out of bounds",
            "`less` has type i64 -> u64 -> i64, but needs i64 -> u64 -> i32",
        ],
    );
}
