//! What only the interpreter decides: its limits, its messages and its calls from outside.

use std::path::Path;

use kenaz_base::Sources;
use kenaz_data::read_all;
use kenaz_interp::run;
use kenaz_sema::typed::Program;

fn compile(source: &str) -> (Program, Sources) {
    let mut sources = Sources::default();
    let checked =
        kenaz_sema::check(Path::new("test.fut"), &mut sources, &mut |_| Ok(source.into()));
    let (program, diagnostics) = checked.unwrap();
    (program.unwrap_or_else(|| panic!("{diagnostics:?}")), sources)
}

/// The traces, and then the results or the failure, a line each.
#[track_caller]
fn check(source: &str, input: &str, expected: &str) {
    let (program, sources) = compile(source);
    let (arguments, mut lines) = (read_all(input.as_bytes()).unwrap(), Vec::new());
    match run(&program, &sources, &program.entries[0], &arguments, &mut |line| {
        lines.push(line.to_string())
    }) {
        Ok(results) => lines.extend(results.iter().map(ToString::to_string)),
        Err(failure) => lines.push(failure.to_string()),
    }
    assert_eq!(lines.join("\n"), expected);
}

#[test]
fn a_failure_names_each_call_outside_the_prelude() {
    check(
        "def first (xs: []i32) = head xs\ndef main (xss: [][]i32) = map (\\xs -> first xs) xss",
        "empty([1][0]i32)",
        "Index [0] out of bounds for array of shape [0].\n  at test.fut:1:25\n  at test.fut:2:39\n  at test.fut:2:27",
    );
}

#[test]
fn a_slice_may_end_outside_if_its_elements_are_inside() {
    let source = "def main (i: i64) (j: i64) (s: i64) = [1u8, 2, 3, 4, 5][i:j:s]";
    check(source, "0i64 6i64 2i64", "[1u8, 3u8, 5u8]");
    check(source, "4i64 -1i64 -3i64", "[5u8, 2u8]");
    check(source, "9i64 9i64 1i64", "empty([0]u8)");
    check(
        source,
        "5i64 0i64 -1i64",
        "Index [5:0:-1] out of bounds for array of shape [5].\n  at test.fut:1:39",
    );
}

#[test]
fn a_copy_and_its_original_are_updated_apart() {
    check(
        "def main (xs: *[]i32) =
           let (ys, zs) = (copy xs, zip xs xs)
           in (xs with [0] = 7, ys with [1] = 8, map (\\(a, b) -> a + b) zs)",
        "[1, 2]",
        "[7i32, 2i32]\n[1i32, 8i32]\n[2i32, 4i32]",
    );
}

#[test]
fn a_literal_is_fresh_each_time() {
    check(
        "def main (n: i64) = loop total = 0 for i < n do total + i32.sum ([1, 2, 3] with [i] = 0)",
        "3i64",
        "12i32",
    );
}

#[test]
fn an_empty_map_knows_the_shape_of_its_rows() {
    check(
        "def main (n: i64) = tabulate 0 (\\_ -> replicate (n + 1) true)",
        "2i64",
        "empty([0][3]bool)",
    );
}

#[test]
fn a_tail_call_takes_no_stack() {
    let source = "def count (n: i32) (total: i32) : i32 = if n == 0 then total else count (n - 1) (total + 2)
                  def main n = count n 0";
    check(source, "1000000", "2000000i32");
}

#[test]
fn runaway_recursion_is_a_failure() {
    check(
        "def up (n: i32) : i32 = 1 + up (n + 1)\ndef main n = up n",
        "0",
        "Stack overflow: the recursion is too deep.\n  at test.fut:1:29\n  at test.fut:2:14",
    );
}

#[test]
fn an_absurd_allocation_is_a_failure() {
    check(
        "def main (n: i64) = replicate n [n, n]",
        "4611686018427387904i64",
        "Out of memory: cannot allocate an array of type [4611686018427387904][2]i64.\n  at test.fut:1:21",
    );
}

#[test]
fn traces_come_in_order() {
    check(
        "def main (x: i32) = let y = #[trace] (x, [x]) in #[trace(last)] y.0",
        "1",
        "test.fut:1:29: (1i32, [1i32])\nlast: 1i32\n1i32",
    );
}

#[test]
fn arguments_are_checked_and_named() {
    let source = "def main [n] (xs: [n]i32) (ys: [n]i32) = map2 (+) xs ys";
    check(source, "[1]", "Entry point `main` takes 2 values, but was given 1.");
    check(source, "[1] [true]", "Parameter `ys` has type []i32, but was given a [1]bool.");
    check(
        source,
        "[1] [2, 3]",
        "Entry point arguments have invalid sizes: `ys` of type \"[2]i32\" cannot match shape of \
         type \"[1]i32\".\n  at test.fut:1:28",
    );
}

#[test]
fn tuples_are_split_and_other_compound_types_are_opaque() {
    let (program, _) = compile("def main (p: (i32, ([]f32, ()))) = (p.0, zip p.1.0 p.1.0)");
    let signature = &program.entries[0].signature;
    let components = [signature.param_components(), signature.result_components()].concat();
    let components: Vec<_> =
        components.iter().map(|it| (it.ty.name.as_str(), it.ty.as_plain().is_some())).collect();
    let expected =
        [("i32", true), ("[]f32", true), ("()", false), ("i32", true), ("[](f32, f32)", false)];
    assert_eq!(components, expected);
}
