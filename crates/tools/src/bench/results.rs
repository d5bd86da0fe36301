//! The JSON of benchmark results, which is Futhark's.

use std::collections::BTreeMap;
use std::path::Path;

use kenaz_driver::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files;

/// By `FILE` for `main`, and by `FILE:ENTRY` for other entry points.
pub(crate) type Results = BTreeMap<String, Benchmark>;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Benchmark {
    pub datasets: BTreeMap<String, Outcome>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Outcome {
    Measured(Measurement),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Measurement {
    /// In microseconds.
    pub runtimes: Vec<u64>,
    /// The peak of each memory space.
    #[serde(default)]
    pub bytes: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profiling: Option<Report>,
}

/// What `futhark_context_report` gives.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub memory: BTreeMap<String, u64>,
    pub events: Vec<Event>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Event {
    pub name: String,
    /// In microseconds.
    pub duration: f64,
    /// Its positions in the source.
    #[serde(default)]
    pub provenance: String,
    #[serde(default)]
    pub details: serde_json::Value,
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_str(&files::read_text(path)?).map_err(|fault| {
        Error::Input(format!("{} is not what `bench --json` writes: {fault}.", path.display()))
    })
}
