//! Lines that are checked and interpreted one after another.

use std::sync::atomic::Ordering;

use kenaz_driver::{Session, on_big_stack};

fn in_session(file: Option<&str>, test: impl FnOnce(&mut Session) + Send) {
    let folder = tempfile::tempdir().unwrap();
    let path = file.map(|text| {
        let path = folder.path().join("loaded.fut");
        std::fs::write(&path, text).unwrap();
        path
    });
    on_big_stack(|| Session::open(path.as_deref()).map(|(mut session, _)| test(&mut session)))
        .unwrap();
}

/// The value, or the first line of the error.
fn enter(session: &mut Session, line: &str) -> String {
    match session.enter(line, &mut |_| {}) {
        Ok(value) => value.unwrap_or_default(),
        Err(error) => error.to_string().lines().next().unwrap().into(),
    }
}

#[test]
fn lines_see_those_before_them_that_succeeded() {
    let transcript = [
        ("double 4", "8"),
        ("secret", "2"),
        ("let xs = filter (> 1) [1, 2, 3]", ""),
        ("let xs = [xs[5]]", "Index [5] out of bounds for array of shape [2]."),
        ("def xs = nothing", "error: unknown name `nothing`"),
        ("let y = 1 in map (+ y) xs", "[3, 4]"),
        ("let y = 1 in", "error: expected an expression, found the end of the file"),
        ("type t = #none | #some f32 (#a i8 | #b)", ""),
        ("[#some 1.5 (#a (-2)), #none] : []t", "[#some 1.5 (#a (-2)), #none]"),
        ("({b = true, a = ()}, f32.inf, double)", "({a = (), b = true}, f32.inf, #<fun>)"),
        ("map", "#<fun>"),
        ("[]", "error: the type of this is ambiguous"),
    ];
    in_session(Some("local def secret = 2i32 def double x = secret * x"), |session| {
        for (line, expected) in transcript {
            assert_eq!(enter(session, line), expected, "{line}");
        }
    });
}

#[test]
fn a_constant_is_evaluated_once() {
    in_session(None, |session| {
        let mut traces = 0;
        for line in ["def x = trace 1i32", "x + x", "x"] {
            session.enter(line, &mut |_| traces += 1).unwrap();
        }
        assert_eq!(traces, 1);
    });
}

#[test]
fn an_endless_loop_can_be_interrupted() {
    in_session(None, |session| {
        let flag = session.interrupter();
        let stop = &mut |_: &str| flag.store(true, Ordering::Relaxed);
        let error = session.enter("loop x = trace 1i32 while true do x", stop).unwrap_err();
        assert!(error.to_string().starts_with("Interrupted."));
        assert_eq!(enter(session, "1 + 1"), "2");
    });
}

/// The prelude is checked only as far as it is used, so this is what finds an error in it.
#[test]
fn every_name_in_the_prelude_has_a_type() {
    in_session(None, |session| {
        assert_eq!(session.type_of("reverse").unwrap(), "[n]t -> [n]t");
        assert_eq!(session.type_of("(1, [2f32])").unwrap(), "(i32, [1]f32)");
        assert!(session.names("f32.").contains(&"sqrt".to_string()));
        for name in session.names("") {
            if session.names(&name).is_empty() {
                session.type_of(&format!("({name})")).unwrap();
            }
        }
    });
}
