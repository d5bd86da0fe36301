//! `kenaz eval` and `kenaz repl`.

use crate::support::{Expect, Project};

#[test]
fn expressions_see_the_file_and_earlier_declarations() {
    let project = Project::new("local def double (x: i32) = 2 * x");
    let words = ["eval", "-f", "p.fut", "-1", "def xs = [1, 2i32]", "map double xs"];
    project.kenaz(&words).prints("-1\n[2, 4]\n");
    project.kenaz(&["eval", "[1][1]"]).fails(&["out of bounds"]);
}

#[test]
fn a_session_goes_on_after_an_error() {
    let project = Project::new("def x = 1i32");
    project.write("more/q.fut", "def x = [true]");
    let lines =
        "def y = x + 1\r\n:format y is {y}, in {{a = y}}\n:cd more\n:l q.fut\ny\n:type x\n:q\nx\n";
    let mut repl = project.kenaz_on(&["repl", "p.fut"], lines);
    repl.reports(
        1,
        &["[1]> y is 2, in {a = 2}\n", "[4]> [5]> [1]bool\n[6]> Leaving 'kenaz repl'.\n"],
    );
    project.kenaz_on(&["repl", "absent.fut"], ":x\n").fails(&["absent.fut", "no command :x"]);
}
