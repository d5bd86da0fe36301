//! A program that is built and loaded.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use kenaz_driver::{Backend, Build, Files, Options};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::array::{Detached, DeviceArray};
use crate::call::Entry;
use crate::dlpack::{self, Device};
use crate::{describe, raise};

const BACKENDS: [(&str, Backend); 5] = [
    ("c", Backend::C),
    ("multicore", Backend::Multicore),
    ("cuda", Backend::Cuda),
    ("hip", Backend::Hip),
    ("opencl", Backend::OpenCl),
];

#[pyclass(frozen, module = "kenaz._native")]
pub struct Library {
    loaded: Detached<kenaz_driver::Library>,
    device: Device,
    /// Each file that the program is made of, with its text.
    #[pyo3(get)]
    files: Vec<(OsString, String)>,
    #[pyo3(get)]
    warnings: String,
}

#[pymethods]
impl Library {
    /// `texts` stand in for files on disk.
    #[new]
    fn new(
        py: Python,
        main: PathBuf,
        texts: BTreeMap<PathBuf, String>,
        backend: &str,
        safe: bool,
    ) -> PyResult<Library> {
        let Some(&(_, backend)) = BACKENDS.iter().find(|(name, _)| *name == backend) else {
            let names = BACKENDS.map(|(name, _)| name).join(", ");
            return Err(PyValueError::new_err(format!("backend `{backend}` is none of {names}")));
        };
        let build = || {
            let build = Build::library(Files { main, texts }, Options { backend, safe })?;
            let files = build.files().texts.iter().map(|(path, text)| (path.into(), text.clone()));
            Ok(Library {
                loaded: Detached::new(build.load()?),
                device: Device::of(backend),
                files: files.collect(),
                warnings: build.warnings().render(false).into(),
            })
        };
        py.detach(build).map_err(raise)
    }

    /// The entry points, as JSON.
    fn describe(&self) -> String {
        let signatures = self.loaded.signatures().iter().map(|it| describe::signature(&it.0));
        signatures.collect::<serde_json::Value>().to_string()
    }

    fn entry(&self, name: &str) -> PyResult<Entry> {
        Ok(Entry::new(self.loaded.entry(name).map_err(raise)?, self.device))
    }

    /// Takes over a DLPack tensor, unless the program cannot read it where it is.
    fn borrow(&self, capsule: &Bound<PyCapsule>) -> PyResult<Option<DeviceArray>> {
        let array = dlpack::import(capsule, &self.loaded, self.device)?;
        Ok(array.map(|array| DeviceArray::new(array, self.device)))
    }

    #[getter]
    fn device(&self) -> (i32, i32) {
        self.device.pair()
    }
}
