//! Times one workload in this process, and takes its memory.

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

const LEAST_RUNS: usize = 5;
const LEAST_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Measurement {
    /// The median.
    pub seconds: f64,
    /// Of the whole process, while the calls run.
    pub peak_bytes: f64,
    /// The part of that which was not resident before the first call.
    pub added_bytes: f64,
    /// A sum over the result, to compare implementations by.
    pub checksum: f64,
}

fn status(field: &str) -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("Linux describes the process");
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
    value.and_then(|it| it.trim().parse::<f64>().ok()).expect("a size in kB") * 1024.0
}

pub fn measure<T>(call: impl Fn() -> T, checksum: impl FnOnce(T) -> f64) -> Measurement {
    fs::write("/proc/self/clear_refs", "5").expect("Linux can reset the peak");
    let (before, start, mut times) = (status("VmRSS:"), Instant::now(), Vec::new());
    while times.len() < LEAST_RUNS || start.elapsed() < LEAST_TIME {
        let start = Instant::now();
        black_box(call());
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    let (seconds, peak_bytes) = (times[times.len() / 2], status("VmHWM:"));
    Measurement {
        seconds,
        peak_bytes,
        added_bytes: peak_bytes - before,
        checksum: checksum(call()),
    }
}

impl Measurement {
    pub fn to_line(self) -> String {
        format!("{} {} {} {}", self.seconds, self.peak_bytes, self.added_bytes, self.checksum)
    }

    pub fn from_line(line: &str) -> Option<Measurement> {
        let numbers: Vec<f64> =
            line.split_whitespace().map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let [seconds, peak_bytes, added_bytes, checksum] = numbers[..] else { return None };
        Some(Measurement { seconds, peak_bytes, added_bytes, checksum })
    }
}
