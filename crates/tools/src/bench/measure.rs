//! Times a call on a server.

use std::time::{Duration, Instant};

use kenaz_driver::Error;

use super::results::Report;
use super::statistics::Statistics;
use crate::cases::Call;
use crate::server::{Server, Variable};

#[derive(Clone, Copy)]
pub(crate) struct Method {
    pub least_runs: usize,
    pub least_time: Duration,
    /// How long to go on, if the first runs do not settle the mean.
    pub convergence_time: Option<Duration>,
}

/// The microseconds of each run, for a call that is already warm.
pub(crate) fn measure(server: &mut Server, call: &Call, method: Method) -> Result<Vec<u64>, Error> {
    server.scope(|server| {
        let kept = (!call.entry.consumes).then(|| call.load(server)).transpose()?;
        let mut batch = || {
            let (start, mut times) = (Instant::now(), Vec::new());
            while times.len() < method.least_runs || start.elapsed() < method.least_time {
                times.push(time(server, call, kept.as_deref())?);
            }
            Ok::<_, Error>(times)
        };
        let first = batch()?;
        let Some(limit) = method.convergence_time else { return Ok(first) };
        if Statistics::of(&first).is_settled() {
            return Ok(first);
        }
        // The first batch may have been unsteady because the machine was still warming up.
        let (start, mut times) = (Instant::now(), batch()?);
        while !Statistics::of(&times).is_settled() && start.elapsed() < limit {
            times.extend(batch()?);
        }
        Ok(times)
    })
}

/// Arguments that are not `kept` are read afresh.
fn time(server: &mut Server, call: &Call, kept: Option<&[Variable]>) -> Result<u64, Error> {
    server.scope(|server| {
        let arguments = kept.map_or_else(|| call.load(server), |kept| Ok(kept.to_vec()))?;
        let (_, reply) = server.call(&call.entry, &arguments)?;
        let time = reply.iter().rev().find_map(|line| line.strip_prefix("runtime: ")?.parse().ok());
        time.ok_or_else(|| Error::System("The server does not say how long a call takes.".into()))
    })
}

pub(crate) fn report(server: &mut Server) -> Result<Report, Error> {
    let after_log = server.ask(&["report"])?.into_iter().skip_while(|line| !line.starts_with('{'));
    serde_json::from_str(&after_log.collect::<String>())
        .map_err(|fault| Error::System(format!("Cannot read the server's report: {fault}.")))
}

/// Makes the call, and gives what the server logs meanwhile.
pub(crate) fn run_logged(server: &mut Server, call: &Call) -> Result<String, Error> {
    server.scope(|server| {
        let arguments = call.load(server)?;
        server.take_log();
        let (_, reply) = server.call(&call.entry, &arguments)?;
        Ok(server.take_log() + &reply.join("\n") + "\n")
    })
}

/// A negative number of seconds means no limit.
pub(crate) fn time_limit(seconds: i64) -> Option<Duration> {
    seconds.try_into().ok().map(Duration::from_secs)
}
