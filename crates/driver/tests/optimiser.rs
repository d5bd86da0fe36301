//! What the optimiser fuses and removes. Each program's optimised form must also agree with the
//! interpreter.

use kenaz_driver::{Backend, Options, Program, Value};

const OPTIONS: Options = Options { backend: Backend::Multicore, safe: false };
const LAST_PASS: &str = "insert-copies";

/// The optimised IR, as text.
struct Optimised(String);

/// Optimises a program, and compares its `main` with the interpreter's on each input.
fn optimise(source: &str, inputs: &[&str]) -> Optimised {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("test.fut");
    std::fs::write(&path, source).unwrap();
    let program = Program::load(&path).unwrap_or_else(|error| panic!("{error}"));
    let text = program.show_ir(OPTIONS, LAST_PASS).unwrap_or_else(|error| panic!("{error}"));
    let main = program.entry_point("main").unwrap();
    let describe = |outcome: Result<Vec<Value>, kenaz_driver::Error>| match outcome {
        Ok(values) => values.iter().map(Value::to_string).collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string().lines().next().unwrap_or_default().to_string(),
    };
    for input in inputs {
        let arguments = main.read_arguments(input.as_bytes()).unwrap();
        let optimised = describe(main.evaluate_ir(OPTIONS, LAST_PASS, &arguments));
        assert_eq!(optimised, describe(main.interpret(&arguments)), "on {input}, in\n{text}");
    }
    Optimised(text)
}

impl Optimised {
    #[track_caller]
    fn has(&self, count: usize, text: &str) -> &Self {
        assert_eq!(self.0.matches(text).count(), count, "`{text}` in\n{}", self.0);
        self
    }

    /// The combinators, in the order in which they are written.
    #[track_caller]
    fn runs(&self, kinds: &[&str]) -> &Self {
        let found = self.0.split_whitespace().filter_map(|word| word.strip_prefix("Seg"));
        assert_eq!(found.collect::<Vec<_>>(), kinds, "in\n{}", self.0);
        self
    }
}

const NUMBERS: &[&str] = &["[3, -1, 4, 1, -5, 9, 2]", "empty([0]i32)"];
const MATRICES: &[&str] = &["[[1, 2, 3], [4, 5, 6]]", "empty([0][3]i32)", "empty([2][0]i32)"];

#[test]
fn maps_fuse_into_a_reduction() {
    let source = "def main (xs: []i32) = i32.sum (map (+ 1) (map2 (*) xs (map i32.abs xs)))";
    optimise(source, NUMBERS).runs(&["Red"]).has(1, "commutative");
}

#[test]
fn a_producer_that_is_needed_later_stays_a_result() {
    let source = "def main (xs: []i32) = let ys = map (\\x -> x * x) xs in (i32.sum ys, ys)";
    optimise(source, NUMBERS).runs(&["Red"]).has(1, "mul_i32");
}

#[test]
fn reductions_of_one_array_merge() {
    let source = "def main (xs: []i32) = (i32.minimum xs, i32.maximum xs, i32.sum xs)";
    optimise(source, NUMBERS).runs(&["Red"]);
}

#[test]
fn a_map_that_needs_a_total_waits_for_it() {
    let source = "def main (xs: []i32) =
      let ys = map (\\x -> x * x) xs
      let top = i32.maximum ys
      in map (top -) ys";
    optimise(source, NUMBERS).runs(&["Red", "Map"]);
}

#[test]
fn nests_fuse_at_every_level_and_join() {
    let source = "def main (a: [][]i32) = map2 (map2 (+)) (map (map (* 3)) a) a";
    let ir = optimise(source, MATRICES);
    ir.runs(&["Map"]).has(2, " < ");
}

#[test]
fn fusion_sees_through_a_coercion() {
    let source = "def main [n] (xs: [n]i32) (ys: []i32) = map2 (+) xs (map (* 2) ys :> [n]i32)";
    optimise(source, &["[1, 2] [3, 4]", "[1, 2] [3]"]).runs(&["Map"]);
}

#[test]
fn a_filter_is_one_scan() {
    optimise("def main (xs: []i32) = filter (> 0) xs", NUMBERS).runs(&["Scan"]).has(0, "]bool");
}

#[test]
fn a_scatter_that_needs_the_total_still_follows_its_scan() {
    let source = "def main [n] (xs: [n]i32) =
      let counts = scan (+) 0 (map (\\x -> i64.bool (x < 0)) xs)
      let total = if n == 0 then 0 else last counts
      let place i x count = if x < 0 then count - 1 else total + i - count
      in scatter (replicate n 0) (map3 place (iota n) xs counts) xs";
    let ir = optimise(source, NUMBERS);
    ir.has(1, "SegRed").has(1, "SegScan").has(1, "write").has(0, "]i64");
}

#[test]
fn histograms_take_their_producers() {
    let source = "def main [n] (xs: [n]i32) =
      let bins = map (\\x -> i64.i32 x % 3) xs
      in (hist (+) 0 5 bins xs, hist i32.max 0 5 bins xs)";
    optimise(source, NUMBERS).has(1, "SegHist").has(0, "]i64");
}

#[test]
fn a_read_does_not_move_past_an_update() {
    let source = "def main (xs: *[]i32) =
      let doubled = map (* 2) xs
      let xs[0] = 100
      in map2 (+) doubled xs";
    optimise(source, NUMBERS).runs(&["Map", "Map"]).has(0, "copy");
}

#[test]
fn costly_work_does_not_move_into_a_deeper_loop() {
    let source = "def main (xs: []i32) =
      let cubes = map (\\x -> x * x * x) xs
      in map (\\x -> i32.sum (map (^ x) cubes)) xs";
    optimise(source, NUMBERS).runs(&["Map", "Map", "Red"]);
}

#[test]
fn index_expressions_are_not_stored() {
    let source = "def main [n] (xs: [n]i32) =
      let padded = rotate 1 xs ++ replicate n 7
      in tabulate n (\\i -> padded[i] + padded[i + n])";
    optimise(source, NUMBERS).runs(&["Map"]).has(0, "Index");
}

#[test]
fn clamped_and_guarded_indices_need_no_checks() {
    let source = "def main [n] (xs: [n]i32) =
      tabulate n (\\i ->
        xs[i64.max 0 (i - 1)] + xs[i64.min (n - 1) (i + 1)] + xs[(i + 5) % n]
        + (if i >= 2 && i < n - 2 then xs[i - 2] + xs[i + 2] else 0)
        + (if i == 0 then 0 else xs[i - 1]))";
    optimise(source, NUMBERS).has(0, "assert");
}

#[test]
fn checks_that_can_fail_stay() {
    let source = "def main [n] (xs: [n]i32) = tabulate n (\\i -> xs[i + 1])";
    optimise(source, NUMBERS).has(1, "assert");
    let source = "def main (x: i32) = (assert (x > 0) 5i32) + 1";
    optimise(source, &["1", "0"]).has(1, "assert");
}

#[test]
fn ranges_respect_wrapping() {
    let source = "def main (x: i64) (y: i8) (z: u8) =
      (x + 1 > x, y >= 0 && y + y >= 0, z - 1 < z, i8.u8 z >= 0, i64.abs x >= 0)";
    optimise(source, &["9223372036854775807 100 0", "-9223372036854775808 1 200"]).has(0, "if");
}

#[test]
fn float_identities_keep_nan_and_signed_zero() {
    let source = "def main (x: f32) = (x * 0, 1 / (x + 0), x - x, x == x, x / 4, x ** 2)";
    optimise(source, &["f32.nan", "f32.inf", "-0.0", "3"]).has(1, "div_f32").has(0, "pow");
}

#[test]
fn tiny_arrays_become_scalars() {
    let source = "def main (n: i32) (x: i32) =
      i32.sum (iterate n (\\v -> map2 (+) v (rotate 1 v)) [x, 2, 3])";
    optimise(source, &["4 1", "0 1"]).runs(&[]).has(0, "[3]");
}

#[test]
fn unused_loop_parameters_go() {
    let source = "def main (n: i32) = (loop (a, b) = (1, 2f32) for i < n do (a + i, b * b)).0";
    optimise(source, &["5"]).has(0, "f32");
}

#[test]
fn an_invariant_reduction_runs_once_and_only_if_needed() {
    let source = "def main (n: i32) (xs: []i32) =
      loop total = 0 for i < n do total + i * i32.sum (map (100 /) xs)";
    let Optimised(text) = optimise(source, &["3 [1, 2]", "0 [0]", "1 [0]"]);
    assert!(text.find("SegRed") < text.find("loop"), "{text}");
}

#[test]
fn a_fold_of_rows_becomes_a_map_of_folds() {
    let source = "def main [m] (a: [][m]i32) = reduce (map2 (+)) (replicate m 0) a";
    optimise(source, MATRICES).runs(&["Map", "Red"]);
    let source = "def main [m] (a: [][m]i32) = scan (map2 (+)) (replicate m 0) a";
    optimise(source, MATRICES).runs(&["Map", "Scan"]);
}

#[test]
fn other_folds_of_arrays_are_right() {
    let source = "def main [m] (a: [][m]i64) = scan (\\p q -> map (\\i -> q[i]) p) (iota m) a";
    optimise(source, &["[[1, 2, 0], [0, 2, 1], [2, 1, 0]]"]).has(1, "loop").has(0, "copy");
    let source = "def main (a: [][2]i32) =
      scan (\\p q -> [p[0] * q[0], p[1] * q[0] + q[1]]) [1, 0] a";
    optimise(source, &["[[2, 1], [3, 4], [5, 6]]", "empty([0][2]i32)"])
        .has(1, "SegScan")
        .has(0, "loop");
}

#[test]
fn a_histogram_of_rows_combines_scalars() {
    let source = "def main [n] [m] (a: [n][m]i32) =
      hist (map2 (+)) (replicate m 0) 2 (map (% 2) (iota n)) a";
    optimise(source, MATRICES).has(1, "parallel SegHist").has(1, "add_i32");
}

#[test]
fn flatmap_is_expanded() {
    let source = "def main (xs: []i32) = flatmap' (\\x -> replicate (i64.i32 (i32.abs x)) x) xs";
    optimise(source, NUMBERS).has(0, "joining").has(0, "loop");
}

#[test]
fn a_tail_call_becomes_a_loop() {
    let source = "def gcd (a: i32) (b: i32) : i32 = if b == 0 then a else gcd b (a % b)
      def main a b = gcd a b";
    optimise(source, &["84 36", "7 0"]).has(0, "call").has(1, "while");
}

#[test]
fn a_scalar_function_can_decline_inlining() {
    let source = "#[noinline] def twice (x: i32) = x + x
      def main (xs: []i32) = map twice xs";
    optimise(source, NUMBERS).has(1, "call");
}

#[test]
fn loops_update_in_place() {
    let source = "def main [n] (xs: *[n]i32) =
      loop (now, old) = (xs, replicate n 1) for _ < 5 do
        let next = loop old for i < n do
                     if now[i] > 0 then old with [i] = now[(i + 1) % n] else old
        in (next, now)";
    optimise(source, NUMBERS).has(0, "copy");
}

#[test]
fn equal_arrays_are_updated_apart() {
    let source = "def main (n: i64) =
      let (a, b) = (iota n, iota n)
      in (a with [0] = 7, b with [1] = 9)";
    optimise(source, &["3", "1"]).has(2, "update");
}

#[test]
fn a_constant_is_not_overwritten() {
    let source = "def main (n: i64) = map (\\i -> [1, 2, 3, 4, 5] with [i] = 0i32) (iota n)";
    optimise(source, &["3"]).has(1, "copy");
}

#[test]
fn two_levels_are_parallel_unless_an_attribute_forbids_it() {
    let source = "def main (a: [][]i32) =
      i32.sum (map (\\row -> i32.maximum (map (\\x -> i32.sum (map (* x) row)) row)) a)";
    optimise(source, MATRICES).has(2, "parallel").has(1, "sequential");
    let source = "def main (a: [][]i32) = #[sequential_outer] map i32.sum a";
    optimise(source, MATRICES).has(1, "sequential SegMap").has(1, "parallel SegRed");
}

#[test]
fn partitions_store_no_flags_or_offsets() {
    let source = "def main (xs: []i32) = partition (> 0) xs";
    optimise(source, NUMBERS).runs(&["Red", "Scan"]).has(0, "]bool").has(0, "]i64");
    let source = "def main (xs: []i32) = partition2 (> 2) (< 0) xs";
    optimise(source, NUMBERS).runs(&["Red", "Scan"]).has(0, "]u8").has(0, "]i64");
}

#[test]
fn a_nested_map_fuses_into_the_loop_that_reads_it() {
    let horner =
        "def horner (xs: []i32) = loop sum = 0 for x in map (\\x -> x * x) xs do 3 * sum + x\n";
    optimise(&format!("{horner} def main a = map horner a"), MATRICES).runs(&["Map"]);
    optimise(&format!("{horner} def main xs = horner xs"), NUMBERS).has(1, "parallel SegMap");
}

#[test]
fn a_replicated_replicate_is_one_nest() {
    let source = "def main n m (x: i32) = replicate n (replicate m x)";
    optimise(source, &["2 3 7", "0 3 7", "2 -1 7"]).runs(&["Map"]);
}

#[test]
fn an_unused_component_is_not_scattered() {
    let source = "def main (xs: []i32) = map (.0) (filter (.1) (zip xs (map (> 0) xs)))";
    optimise(source, NUMBERS).runs(&["Scan"]).has(0, "]bool");
}

#[test]
fn the_fields_of_a_concatenation_share_one_branch() {
    let source = "def main (xs: []i32) (ys: []i32) =
      map (\\(x, y) -> x - y) (zip xs (reverse xs) ++ zip ys (reverse ys))";
    optimise(source, &["[1, 2] [3, 5, 9]"]).runs(&["Map"]).has(1, "if");
}

#[test]
fn an_index_that_is_in_range_by_a_division_keeps_that_check() {
    let source = "def main [n] (k: i64) (xs: [n]i32) = (map (\\_ -> xs[0]) xs)[k % n]";
    optimise(source, &["5 [7, 8]", "5 empty([0]i32)"]).has(1, "division by zero");
}

#[test]
fn a_slice_stays_in_the_loop_that_makes_it_valid() {
    let source = "def main [n] (xs: [n]i32) =
      loop ys = replicate n 0 for _ < n do ys with [1:] = xs[:n - 1]";
    optimise(source, NUMBERS).has(0, "assert");
}

#[test]
fn products_inside_a_row_become_nests_over_blocks_of_rows() {
    let source = "def dot xs ys = i64.sum (map2 (*) xs ys)
      def main (n: i64) (m: i64) (d: i64) =
        let rows = opaque (tabulate_2d n d (\\i k -> i * k % 7))
        let weights = opaque (tabulate_2d m d (\\j k -> (j + k) % 5))
        let layers row =
          let scores = map (dot row) weights
          let top = i64.maximum scores
          in (top, map (dot (map (top -) scores)) (transpose weights))
        let (tops, outputs) = unzip (map layers rows)
        in (i64.sum tops, outputs)";
    let ir = optimise(source, &["3 4 2", "0 4 2", "3 0 2", "130 1030 1"]);
    // The two inputs and the two products have two axes.
    let nests =
        ir.0.lines().filter(|line| line.contains("SegMap") && line.matches(" < ").count() == 2);
    assert_eq!(nests.count(), 4, "{}", ir.0);
    ir.has(1, "loop").has(0, "copy");
}

#[test]
fn the_matrix_between_two_products_is_stored_only_in_blocks() {
    let source = "def product a b = map (\\row -> map (\\col -> i32.sum (map2 (*) row col)) b) a
      def main (a: [][]i32) = product (product a a) (transpose a)";
    optimise(source, MATRICES).has(1, "loop").has(0, "[v0][v0]");
}
