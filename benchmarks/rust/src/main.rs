//! Times the examples of the crate kenaz beside the same programs in Futhark, and in plain Rust.
//!
//! Each runs in a process of its own, for the sake of its memory. Arguments choose among the examples.

mod examples;
mod measure;
mod rivals;
mod workloads;

use std::env;
use std::hint::black_box;
use std::process::{Command, Stdio};

use kenaz::{Backend, Expr, Vector};

use measure::{Measurement, measure};
use workloads::{Side, WORKLOADS};

const SIDES: [Side; 3] = [Side::Embedded, Side::Futhark, Side::Rayon];
/// The sides take turns, and each keeps its best round.
const ROUNDS: usize = 3;
const CHILD: &str = "--child";

fn main() -> kenaz::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [flag, workload, side] = &arguments[..]
        && flag == CHILD
    {
        let [workload, side] = [workload, side].map(|it| it.parse::<usize>().expect("a position"));
        let measured = WORKLOADS[workload].1(SIDES[side], &mut fastrand::Rng::with_seed(1));
        println!("{}", measured.to_line());
        return Ok(());
    }
    print_table(&arguments);
    print_overheads()
}

fn run_child(workload: usize, side: usize) -> Measurement {
    let mut command = Command::new(env::current_exe().expect("this executable"));
    command.args([CHILD, &workload.to_string(), &side.to_string()]).stderr(Stdio::inherit());
    let output = command.output().expect("it starts");
    Measurement::from_line(&String::from_utf8_lossy(&output.stdout)).expect("a measurement")
}

fn race(workload: usize) -> [Measurement; 3] {
    let rounds: Vec<_> =
        (0..ROUNDS).map(|_| [0, 1, 2].map(|side| run_child(workload, side))).collect();
    let best = [0, 1, 2].map(|side| {
        let least = |field: fn(&Measurement) -> f64| {
            rounds.iter().map(|round| field(&round[side])).fold(f64::INFINITY, f64::min)
        };
        Measurement {
            seconds: least(|it| it.seconds),
            peak_bytes: least(|it| it.peak_bytes),
            added_bytes: least(|it| it.added_bytes),
            ..rounds[0][side]
        }
    });
    let sums = best.map(|it| it.checksum);
    let agree = sums.iter().all(|sum| (sum / sums[2] - 1.0).abs() < 2e-3);
    assert!(agree, "the results of {} differ: {sums:?}", WORKLOADS[workload].0);
    best
}

fn print_table(chosen: &[String]) {
    println!(
        "| example | ms | Futhark ms | ratio | rayon ms | speed-up | MB | rayon MB | added MB | rayon added MB |"
    );
    println!("|---{}|", "|--:".repeat(9));
    let mut ratios = Vec::new();
    for (workload, (name, _)) in WORKLOADS.iter().enumerate() {
        if !chosen.is_empty() && !chosen.iter().any(|it| it == name) {
            continue;
        }
        let [ours, futhark, rayon] = race(workload);
        let [ms, futhark_ms, rayon_ms] = [ours, futhark, rayon].map(|it| it.seconds * 1e3);
        let (ratio, speed_up) = (ms / futhark_ms, rayon_ms / ms);
        let memory = [ours.peak_bytes, rayon.peak_bytes, ours.added_bytes, rayon.added_bytes];
        let memory = memory.map(|bytes| format!("{:.1}", bytes / 1e6)).join(" | ");
        println!(
            "| {name} | {ms:.2} | {futhark_ms:.2} | {ratio:.2} | {rayon_ms:.2} | {speed_up:.1}× | {memory} |"
        );
        ratios.push([ratio, speed_up, ours.peak_bytes / rayon.peak_bytes]);
    }
    let [ratio, speed_up, memory] = [0, 1, 2].map(|column| {
        (ratios.iter().map(|row| row[column].ln()).sum::<f64>() / ratios.len() as f64).exp()
    });
    println!(
        "\nBy geometric mean: {ratio:.2} of Futhark's time, {speed_up:.2}× rayon's speed, \
         {memory:.2} of rayon's peak memory."
    );
}

fn print_overheads() -> kenaz::Result<()> {
    const CALLS: usize = 10_000;
    let time = |what: &str, call: &dyn Fn()| {
        let seconds = measure(|| (0..CALLS).for_each(|_| call()), |()| 0.0).seconds;
        println!("A warm call with {what} takes {:.2} µs.", seconds * 1e6 / CALLS as f64);
    };
    let increment = Backend::Multicore.compile(|x: Expr<i32>| x + 1)?;
    time("a scalar", &|| assert_eq!(increment.call(black_box(1)), Ok(2)));
    let add = Backend::Multicore.compile(|x: Vector<f32>, y: Vector<f32>| x + y)?;
    time("two arrays in and one out", &|| assert!(add.call([1.0; 4], [2.0; 4]).is_ok()));
    Ok(())
}
