//! `kenaz bench`, `benchcmp`, `profile` and `autotune`.

use serde_json::{Value, json};

use crate::support::{Expect, Project, text};

#[test]
fn results_have_futharks_form_and_give_a_profile() {
    let project = Project::new(
        r#"-- ==
-- "a/b" input { [1, 2] } output { [1, 3] }
-- "wrong" input { [1, 2] } output { [0, 0] }
-- nobench input { [1] }
-- input { [1] } error: bounds
def main (xs: *[]i32) = let n = xs[1] in scan (+) 0 (xs with [1] = n)

-- ==
-- entry: forever
-- input { 1 }
entry forever (x: u32) = loop x while x != 0 do x * 3
"#,
    );
    let words = ["bench", "p.fut", "-r3", "--no-convergence-phase", "-P", "--json=r.json"];
    let expected = ["p.fut (no tuning file):\na/b:", "μs (95% CI: [", "wrong: FAILED"];
    project.kenaz(&words).args(["-e", "main"]).reports(1, &expected);
    let results: Value = serde_json::from_slice(&project.read("r.json")).unwrap();
    let datasets = results["p.fut"]["datasets"].as_object().unwrap();
    assert_eq!(datasets.keys().collect::<Vec<_>>(), ["a/b", "wrong"]);
    assert!(datasets["a/b"]["runtimes"].as_array().unwrap().len() >= 3);
    assert!(datasets["a/b"]["bytes"]["default space"].as_u64().unwrap() >= 8);
    assert!(datasets["wrong"].as_str().unwrap().contains("is 1i32, not 0i32"));
    assert_eq!(project.list("."), ["input", "p.fut", "r.json"]);

    project.kenaz(&["profile", "r.json"]).reports(0, &["p.fut failed on wrong", "Wrote r.prof/"]);
    assert_eq!(
        project.list("r.prof"),
        ["a-b-index.html", "a-b.log", "a-b.summary", "a-b.timeline"]
    );
    assert!(text(&project.read("r.prof/a-b.summary")).contains("p.fut:6"));
    assert!(text(&project.read("r.prof/a-b-index.html")).contains("100.0%     6  def main"));

    let endless = ["bench", "p.fut", "-e", "forever", "--timeout=0"];
    project.kenaz(&endless).reports(1, &["p.fut:forever", "time limit"]);
    project.kenaz(&endless).arg("--json=absent/r.json").fails(&["Cannot write absent/r.json"]);
    project.kenaz(&["c", "p.fut"]).succeeds();
    project.kenaz(&endless).arg("--skip-compilation").fails(&["does not start as a server"]);
}

#[test]
fn speedups_are_sorted_and_gaps_are_named() {
    let project = Project::new("");
    let times = |times: &[u32], bytes: u32| json!({"runtimes": times, "bytes": {"heap": bytes}});
    let old = json!({
        "a.fut": {"datasets": {"x": times(&[40, 40], 8), "noisy": times(&[10, 50], 8)}},
        "b.fut": {"datasets": {"x": times(&[10, 10], 8), "y": times(&[1], 8), "z": times(&[1], 8)}},
    });
    let new = json!({
        "a.fut": {"datasets": {"x": times(&[10, 10], 16), "noisy": times(&[20, 20], 8)}},
        "b.fut": {"datasets": {"x": times(&[20, 20], 8), "y": "a message"}},
    });
    project.write("old.json", old.to_string());
    project.write("new.json", new.to_string());
    project.kenaz(&["benchcmp", "old.json", "new.json", "--sort-by=geomean-all"]).prints(
        "
b.fut
  x:         0.50x slower
  y:     failed in new.json
  z:     missing from new.json

a.fut
  noisy:     1.50x
  x:         4.00x faster (mem: 2.00x@heap)
",
    );
    let best_first =
        ["benchcmp", "old.json", "new.json", "--sort-by=significant", "--order=best-first"];
    project.kenaz(&best_first).reports(0, &["a.fut", "b.fut"]);
    project.kenaz(&["benchcmp", "old.json", "p.fut"]).fails(&["p.fut is not what"]);
    project.kenaz(&["profile", "old.json"]).fails(&["old.json has no profile"]);
}

/// Its input is a size, and its one version pays off above 100. Its times need no clock.
const MODEL_SERVER: &str = r#"#!/bin/sh
threshold=0
for word; do case $word in --param=main.threads_0=*) threshold=${word##*=} ;; esac; done
while echo '%%% OK' && read -r command file rest; do
  case $command in
    inputs | output) echo i64 ;;
    restore) size=$(cat "$file") ;;
    tuning_params) echo main.threads_0 ;;
    tuning_param_class) echo 'threshold(0, )' ;;
    call)
      echo "Compared main.threads_0 <= $size: false."
      if [ "$threshold" -le "$size" ]; then echo 'runtime: 100'; else echo "runtime: $size"; fi ;;
  esac
done
"#;

#[test]
fn autotune_writes_the_threshold_that_suits_every_dataset() {
    let project = Project::new("-- ==\n-- input @ 20\n-- input @ 300\n-- input @ 4000\n");
    for size in ["20", "300", "4000"] {
        project.write(size, size);
    }
    project.write("p", MODEL_SERVER);
    let mut autotune = project.kenaz(&["autotune", "p.fut", "--skip-compilation", "--runner=sh"]);
    autotune.reports(0, &["20: from 100μs to 20μs", "Wrote p.fut.tuning"]);
    assert_eq!(text(&project.read("p.fut.tuning")), "main.threads_0=300\n");
}
