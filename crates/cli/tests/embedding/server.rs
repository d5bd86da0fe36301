use std::fs;
use std::sync::Mutex;

use kenaz_driver::read_values;

use crate::project;
use crate::support::{Expect, Project, text};

/// The value of `pack 5`, as this release stores it for each generation of clients.
const PARCEL: &[u8] = include_bytes!("stored/parcel-0.27.bin");
const OLD_PARCEL: &[u8] = include_bytes!("stored/parcel-0.25.bin");

type Reply = Result<String, String>;

/// A folder that holds the server `shapes`.
fn server(abi: &str) -> Project {
    static TURN: Mutex<()> = Mutex::new(());
    let (project, _turn) = (project(), TURN.lock()); // the first compiles the runtime for all
    let mut kenaz = project.kenaz(&["multicore", "--server", "--abi", abi, "shapes.fut"]);
    kenaz.env("CFLAGS", "-O0 -fsanitize=address --param=asan-stack=0").succeeds();
    project
}

fn converse(project: &Project, options: &[&str], commands: &str) -> Vec<Reply> {
    let output = text(&project.command("./shapes", commands).args(options).succeeds().stdout);
    let replies = output.split_terminator("%%% OK\n").skip(1).map(|reply| {
        let lines = reply.split_inclusive('\n').filter(|line| !line.starts_with("runtime: "));
        let reply: String = lines.collect();
        reply.strip_prefix("%%% FAILURE\n").map_or(Ok(reply.clone()), |why| Err(why.to_string()))
    });
    replies.collect()
}

fn write(project: &Project, name: &str, contents: impl AsRef<[u8]>) {
    fs::write(project.0.path().join(name), contents).unwrap();
}

#[track_caller]
fn assert_holds(project: &Project, name: &str, values: &str) {
    assert_eq!(read_values(&project.read(name)).unwrap(), read_values(values.as_bytes()).unwrap());
}

#[test]
fn it_answers_every_command_and_goes_on_after_a_bad_one() {
    let project = server("0.27");
    write(&project, "numbers", "\u{feff}2 3 [4, 9, 2]\r\n[1, 2] [3, 4] 4000000000\r\n");
    let script =
        include_str!("server.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#'));
    let script: String = script.flat_map(|line| [line, "\n"]).collect();
    let exchanges: Vec<_> = script.split("> ").flat_map(|it| it.split_once('\n')).collect();
    let commands: String = exchanges.iter().flat_map(|(command, _)| [command, "\r\n"]).collect();
    let replies = converse(&project, &[], &commands);
    assert_eq!(replies.len(), exchanges.len());
    for ((command, expected), reply) in exchanges.iter().zip(replies) {
        match expected.strip_prefix("! ") {
            Some(part) => assert!(
                reply.as_ref().is_err_and(|why| why.contains(part.trim())),
                "{command}: {reply:?}"
            ),
            None => assert_eq!(reply.as_deref(), Ok(*expected), "{command}"),
        }
    }
    assert_holds(&project, "c.bin", "5i32");
    assert_holds(&project, "pair.bin", "9i64 9i64");
    assert_holds(&project, "columns.bin", "[2f32, 2f32] [4f32, 4f32] [1f32, 2f32]");
    assert_holds(&project, "sums.bin", "3i64 [400000000002i64]");
    assert_holds(&project, "scaled.bin", "900i64");

    write(&project, "zeros", "[0, 0, 0]");
    let commands = "restore zeros xs []i64\ncall pick ys xs xs\nreport\nreport\n";
    let reports = converse(&project, &["-P"], commands).split_off(2);
    let events = |at: usize| {
        let report: serde_json::Value =
            serde_json::from_str(reports[at].as_ref().unwrap()).unwrap();
        report["events"].as_array().unwrap().clone()
    };
    assert!(events(0)[0]["provenance"].as_str().unwrap().starts_with("shapes.fut:"));
    assert!(events(1).is_empty());
}

/// Stores `pack 5`, and reads the sample.
fn check_sample(project: &Project, sample: &[u8]) {
    write(project, "five", "5");
    write(project, "sample", sample);
    let commands = "restore five n i32\ncall pack made n\nstore made made\n\
                    restore sample p parcel\nproject marks p marks\ncall worth w marks\n\
                    project b p boxed\ndestruct b inner\nproject name p name\nstore out w inner name\n";
    assert!(converse(project, &[], commands).iter().all(Result::is_ok));
    assert_holds(project, "out", "[400000000005i64, -5i64, 0i64] 40000u16 [98u8, 111u8, 120u8]");
}

#[test]
fn the_stored_form_of_futhark_0_25_stays_as_it_is() {
    let project = server("0.25");
    check_sample(&project, OLD_PARCEL);
    assert_eq!(project.read("made"), OLD_PARCEL);
}

#[test]
fn stored_values_stay_as_they_are_and_damaged_ones_are_refused() {
    let project = server("0.27");
    check_sample(&project, OLD_PARCEL);
    check_sample(&project, PARCEL);
    assert_eq!(project.read("made"), PARCEL);

    let tags = PARCEL.windows(7).position(|header| header == b"b\x02\x01  i8").unwrap();
    let changed = |at: usize, byte| [&PARCEL[..at], &[byte], &PARCEL[at + 1..]].concat();
    let fewer_tags = [&changed(tags + 7, 2)[..tags + 17], &PARCEL[tags + 18..]].concat();
    let mut damaged = vec![
        (changed(1, 3), "not a stored value of that type"),
        (changed(tags + 14, 0xff), "cannot have size"),
        (changed(tags + 15, 3), "a constructor that the type lacks"),
        (fewer_tags, "must agree on their sizes"),
    ];
    damaged.extend((0..PARCEL.len()).map(|length| (PARCEL[..length].to_vec(), "ends too soon")));
    let mut commands = String::new();
    for (number, (bytes, _)) in damaged.iter().enumerate() {
        write(&project, &format!("bad{number}"), bytes);
        commands += &format!("restore bad{number} p parcel\n");
    }
    let replies = converse(&project, &[], &commands);
    assert_eq!(replies.len(), damaged.len());
    for (reply, (_, why)) in replies.iter().zip(damaged) {
        assert!(reply.as_ref().is_err_and(|message| message.contains(why)), "{reply:?}");
    }
}
