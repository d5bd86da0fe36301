//! `kenaz dataset` and `kenaz datacmp`.

use crate::support::{Expect, Project, text};

#[test]
fn an_option_applies_to_the_values_after_it() {
    let project = Project::new("");
    let words =
        "dataset --i8-bounds -3:-3 -g [2]i8 --i8-bounds=4:4 -g i8 -g 2.5f32 -t -g [2][0]bool";
    let words: Vec<&str> = words.split(' ').collect();
    project.kenaz(&words).prints("[-3i8, -3i8]\n4i8\n2.5f32\n[2][0]bool\n");
    project.kenaz(&["dataset", "-g", "[9999999999][9999999999]u8"]).fails(&["does not fit"]);
}

#[test]
fn random_values_fill_their_range_and_follow_the_seed() {
    let project = Project::new("");
    let generate = |seed| {
        let words = ["dataset", "-s", seed, "-g", "[9999]i8", "--f32-bounds=2:3", "-g", "[999]f32"];
        kenaz_data::read_all(&project.kenaz(&words).succeeds().stdout).unwrap()
    };
    let values = generate("1");
    assert!(values == generate("1") && values != generate("2"));
    let integers = || values[0].scalars().map(|scalar| scalar.as_int());
    assert_eq!((integers().min(), integers().max()), (Some(-128), Some(127)));
    let mut floats: Vec<f64> = values[1].scalars().map(|scalar| scalar.as_float()).collect();
    floats.sort_by(f64::total_cmp);
    assert!((2.0..2.02).contains(&floats[0]) && (2.98..=3.0).contains(&floats[998]));
}

#[test]
fn values_are_converted_and_compared() {
    let project = Project::new("");
    let binary = project.kenaz_on(&["dataset", "-b"], "[[1u8, 2], [3, 4]] 1.0").succeeds().stdout;
    assert!(text(&binary).starts_with("b\x02\x02  u8"));
    project.write("binary", binary);
    project.write("near", "[[1u8, 2], [3, 4]]\r\n1.001\r\n");
    project.write("far", "[[1u8, 0], [0, 4]] 1.0f32");
    project.kenaz(&["datacmp", "binary", "near"]).prints("");
    let differences = ["at [0, 1] is 2u8, not 0u8", "at [1, 0]", "value 1 has type f64, not f32"];
    project.kenaz(&["datacmp", "binary", "far"]).reports(2, &differences);
    project.kenaz_on(&["dataset"], "[1,\n2").fails(&["line 2"]);
}
