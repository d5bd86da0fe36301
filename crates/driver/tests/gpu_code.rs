//! Which kernels a program becomes, and what is left to the host. None of this needs a GPU.

use std::path::Path;

use kenaz_driver::{Backend, Compiled, Options, Program};

const OPTIONS: Options = Options { backend: Backend::Cuda, safe: false };

fn load(source: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program.fut");
    std::fs::write(&path, source).unwrap();
    Program::load(&path).unwrap()
}

fn compile(source: &str) -> Compiled {
    load(source).compile(OPTIONS).unwrap()
}

/// Each parallel operation's kind and number of axes. A block-level kernel precedes those inside it.
fn kernels(source: &str) -> Vec<String> {
    let ir = load(source)
        .show_ir(OPTIONS, "flatten")
        .unwrap()
        .replace("blocks SegMap", "parallel Blocks");
    let heads = ir.lines().filter_map(|line| line.split_once("parallel ")?.1.split_once(')'));
    heads
        .map(|(head, _)| {
            format!("{}{}", &head[..head.find(' ').unwrap()], head.matches('<').count())
        })
        .collect()
}

#[test]
fn a_perfect_nest_is_one_kernel() {
    assert_eq!(kernels("def main (a: [][][]i32) = map (map (map (+ 1))) a"), ["SegMap3"]);
}

#[test]
fn an_inner_fold_gets_a_segmented_version() {
    assert_eq!(kernels("def main (a: [][]i32) = map i32.sum a"), ["SegMap1", "SegRed2"]);
    assert_eq!(kernels("def main (a: [][]i32) = map (scan (+) 0) a"), ["SegMap1", "SegScan2"]);
}

#[test]
fn several_inner_operations_get_all_three_versions() {
    let source = "def main = map (\\x -> i64.sum (scan (+) 0 (map (+ x) (iota 256))))";
    let wanted = ["SegMap1", "Blocks1", "SegScan1", "SegRed1", "SegScan2", "SegRed2"];
    assert_eq!(kernels(source), wanted);
}

#[test]
fn a_loop_stays_in_a_block_or_moves_outside_the_nest() {
    let found = kernels("def main k (a: [][]i32) = map (iterate k (scan (+) 0)) a");
    assert_eq!(found, ["SegMap1", "Blocks1", "SegScan1", "SegScan2"]);
}

#[test]
fn a_loop_whose_bound_varies_stays_in_its_thread_or_block() {
    let source = "def main (a: [][]i32) = map (\\xs -> iterate xs[0] (scan (+) 0) xs) a";
    assert_eq!(kernels(source), ["SegMap1", "Blocks1", "SegScan1"]);
    assert!(compile(source).warnings().is_empty());
}

#[test]
fn attributes_take_versions_away() {
    let with = |attribute: &str| {
        kernels(&format!("def main k (a: [][]i32) = #[{attribute}] map (iterate k (scan (+) 0)) a"))
    };
    assert_eq!(with("flattening(no_outer)"), ["Blocks1", "SegScan1", "SegScan2"]);
    assert_eq!(with("flattening(no_intra)"), ["SegMap1", "SegScan2"]);
    assert_eq!(with("incremental_flattening(only_inner)"), ["SegScan2"]);
    assert_eq!(with("sequential_inner"), ["SegMap1"]);
    assert_eq!(with("sequential_outer"), ["SegScan1"]);
    assert_eq!(with("sequential"), [""; 0]);
}

#[test]
fn only_intra_makes_blocks_even_of_a_perfect_nest() {
    let found = kernels("def main (a: [][]i32) = #[flattening(only_intra)] map (map (+ 1)) a");
    assert_eq!(found, ["Blocks1", "SegMap1", "SegMap2"]);
}

#[test]
fn a_total_that_only_kernels_use_stays_on_the_device() {
    let kept = kernels("def main (xs: []f32) = let total = f32.sum xs in map (/ (2 * total)) xs");
    assert_eq!(kept, ["SegRed2", "SegMap1"]);
    assert_eq!(kernels("def main (xs: []i64) = iota (i64.sum xs)"), ["SegRed1", "SegMap1"]);
}

#[test]
fn a_sum_of_vectors_reads_across_the_segments() {
    let across = |source| compile(source).kernels().unwrap().contains("#define KZ_ACROSS 1");
    assert!(across("def main [m] (a: [][m]f32) = reduce (map2 (+)) (replicate m 0) a"));
    assert!(!across("def main (a: [][]f32) = map f32.sum a"));
}

#[test]
fn a_nest_whose_sizes_vary_is_flattened_or_else_warned_of() {
    let nest = "map (\\n -> i64.sum (reverse (scan (+) 0 (iota n)))) ns";
    let with = |attribute: &str| format!("def main ns = {attribute} {nest}");
    assert!(compile(&with("")).warnings().is_empty());
    let measured_then_all = ["SegRed1", "SegMap1", "Blocks1", "SegScan1", "SegRed1", "SegScan1"];
    assert_eq!(kernels(&with(""))[..6], measured_then_all);
    let declined = compile(&with("#[flattening(sequentialise_nonuniform)]"));
    let warnings = declined.warnings().render(false);
    assert!(warnings.contains("arrays whose sizes vary"), "{warnings}");
    assert!(!warnings.contains("runs on the host"), "{warnings}");
}

#[test]
fn a_ragged_product_shares_its_offsets_and_stores_nothing_for_each_element() {
    let source = "def main (ends: []i64) (xs: []f32) = #[flattening(only_inner)] \
                  map (\\n -> (f32.sum (map f32.sqrt xs[:n]), f32.maximum xs[:n])) ends";
    assert_eq!(kernels(source), ["SegScan1", "SegScan1", "SegMap1"]);
    let ir = load(source).show_ir(OPTIONS, "flatten").unwrap();
    let (_, bound) = ir
        .lines()
        .filter(|line| line.contains("SegScan ("))
        .nth(1)
        .unwrap()
        .split_once(" < ")
        .unwrap();
    let elements = bound.split_once(')').unwrap().0;
    assert!(!ir.contains(&format!("[{elements}]")), "{ir}");
}

#[test]
fn products_and_transpositions_are_tiled() {
    let has = |source, kernel| compile(source).kernels().unwrap().contains(kernel);
    let product =
        "def main (a: [][]f32) b = map (\\r -> map (\\c -> f32.maximum (map2 (+) r c)) b) a";
    assert!(has(product, "KZ_KERNEL(tile)"));
    assert!(has("def main (a: [][]f32) = transpose a", "KZ_KERNEL(transpose)"));
}

#[test]
fn what_runs_on_the_host_is_named_at_its_position() {
    let source = "def depth (n: i32) : i32 = if n <= 0 then 0 else 1 + 2 * depth (n - 1)\n\
                  def main (ns: []i32) = map depth ns";
    let warnings = compile(source).warnings().render(false);
    assert!(warnings.contains("runs on the host, because it calls a recursive"), "{warnings}");
    assert!(warnings.contains("program.fut:2:24"), "{warnings}");
}

#[test]
fn no_workload_or_example_runs_on_the_host() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let items = ["benchmarks/workloads", "examples"].map(|it| root.join(it).read_dir().unwrap());
    for path in items.into_iter().flatten().map(|item| item.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "fut") {
            let compiled = Program::load(&path).unwrap().compile(OPTIONS).unwrap();
            assert_eq!(compiled.warnings().render(false), "");
        }
    }
}
