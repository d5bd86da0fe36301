//! The host runtime, through a small C program that stands for generated code.

mod support;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    support::compile("runtime", &[Path::new("tests/c/runtime_program.c")], &["-O2"])
});

fn prints(options: &[&str], input: impl AsRef<[u8]>) -> String {
    let output = support::run(&PROGRAM, options, input.as_ref());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn fails(options: &[&str], input: impl AsRef<[u8]>, expected: &str) {
    let output = support::run(&PROGRAM, options, input.as_ref());
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.contains(expected), "{message}");
}

#[test]
fn text_takes_the_type_of_its_parameter() {
    assert_eq!(
        prints(&[], "-0x80 [[1, 0.1f32], -- a row\n [-f32.inf, 0x1.8p1f32],] \"a\\n\""),
        "-128i8\n[[1f32, 0.100000001f32], [-f32.inf, 3f32]]\n[97u8, 10u8]\n"
    );
    assert_eq!(
        prints(&[], "\u{feff}1_0i8 -- ends at a return\rempty([0][3]f32)\r\n[]\r\n"),
        "10i8\nempty([0][3]f32)\nempty([0]u8)\n"
    );
}

#[test]
fn binary_values_read_back_and_mix_with_text() {
    let text = "1i8\n[[2f32], [f32.nan]]\n[3u8]\n";
    let binary = support::run(&PROGRAM, &["-b"], text.as_bytes()).stdout;
    assert!(binary.starts_with(b"b\x02\x00  i8\x01b\x02\x02 f32"));
    assert_eq!(prints(&[], &binary), text);
    assert_eq!(prints(&[], [b"1 ", &binary[8..]].concat()), text);
    for length in 0..binary.len() {
        fails(&[], &binary[..length], "Cannot read parameter");
    }
    fails(&[], &binary[8..], "`n` of type i8, at line 1, column 1: found a value of type [][]f32");
}

#[test]
fn bad_text_is_located() {
    fails(&[], "128", "`n` of type i8, at line 1, column 1: `128` does not fit in i8");
    fails(&[], "1.5", "expected a value of type i8, found `1.5`");
    fails(&[], "1\n[[1, 2f64]]", "`grid` of type [][]f32, at line 2, column 6: expected a value");
    fails(&[], "1 [1]", "expected `[`, found `1`");
    fails(&[], "1 [[1 2]]", "expected `,` or `]`, found `2`");
    fails(&[], "1 [[1], [2, 3]]", "this row has length 2, but those before it have 1");
    fails(&[], "1 empty([1][1]f32)", "needs a size of 0");
    fails(&[], "1 empty([0]f32)", "found a value of type []f32");
    fails(&[], "1 [[1]]", "`text` of type []u8, at line 1, column 8: expected `[`, but the input");
    fails(&[], "1 [[1]] [1] 2", "expected nothing after the last parameter, found `2`");
}

#[test]
fn each_run_gets_a_fresh_consumed_argument_and_one_time() {
    let times = tempfile::NamedTempFile::new().unwrap();
    let options = ["-e", "increment", "-r", "3", "-t", times.path().to_str().unwrap()];
    assert_eq!(prints(&options, "[1, 2]"), "[2i64, 3i64]\n");
    assert_eq!(std::fs::read_to_string(times.path()).unwrap().lines().count(), 3);
    assert_eq!(prints(&["--entry-point=increment", "-n"], "[1]"), "");
}

#[test]
fn bad_options_are_named() {
    fails(&["-e", "absent"], "", "no entry point `absent`. Choose with -e among: main, increment");
    fails(&["-r", "0"], "", "--runs needs a number");
    fails(&["--dump-cuda", "file"], "", "dump-cuda");
    fails(&["--param", "knob"], "", "NAME=N");
}

#[test]
fn the_last_setting_of_a_parameter_counts() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), "\u{feff}knob=3\r\n\r\nmain.unknown=1\r\n").unwrap();
    let path = file.path().to_str().unwrap();
    assert_eq!(prints(&["-e", "tuned"], ""), "7i64\n");
    assert_eq!(prints(&["-e", "tuned", "--param", "knob=1", "--tuning", path], ""), "3i64\n");
    let warning = support::run(&PROGRAM, &["-e", "tuned", "--tuning", path], b"").stderr;
    assert!(String::from_utf8(warning).unwrap().contains("`main.unknown`"));
}

#[test]
fn every_chunk_runs_once_and_the_lowest_failure_is_kept() {
    for threads in ["1", "2", "5"] {
        let options = ["-e", "sums", "--num-threads", threads];
        assert_eq!(prints(&options, "999 999"), "1313400i64\n1313400i64\n");
        fails(&options, "17 999", "Error: Chunk 17.");
        fails(&options, "999 40", "Error: Chunk 40.");
    }
}

#[test]
fn a_warm_loop_touches_no_fresh_page() {
    assert_eq!(prints(&["-e", "churn"], "20_000_000"), "0i64\n");
    fails(&["-e", "churn"], "0x7fff_ffff_ffff_ffff", "Out of memory");
}
