//! Arrays that calls return, and NumPy's view of them.

use std::ffi::c_int;
use std::ops::Deref;
use std::sync::Arc;

use kenaz_base::PrimType;
use kenaz_driver::Array;
use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyTuple, PyType};

use crate::describe::dtype_name;
use crate::dlpack::{self, Device};
use crate::raise;

/// Is dropped without the GIL, since the runtime may be busy with another thread's call.
pub struct Detached<T: Send>(Option<T>);

impl<T: Send> Detached<T> {
    pub fn new(value: T) -> Self {
        Detached(Some(value))
    }
}

impl<T: Send> Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only dropping takes it")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        let value = self.0.take();
        Python::try_attach(|py| py.detach(|| drop(value)));
    }
}

pub type Shared = Arc<Detached<Array>>;

pub struct NumPy {
    pub ndarray: Py<PyType>,
    pub floating: Py<PyType>,
    zeros: Py<PyAny>,
    /// In the order of `PrimType::NAMED`.
    dtypes: Vec<Py<PyAny>>,
}

impl NumPy {
    pub fn get(py: Python) -> PyResult<&'static NumPy> {
        static NUMPY: PyOnceLock<NumPy> = PyOnceLock::new();
        NUMPY.get_or_try_init(py, || {
            let numpy = py.import("numpy")?;
            let dtype =
                |&element| Ok(numpy.call_method1("dtype", (dtype_name(element),))?.unbind());
            Ok(NumPy {
                ndarray: numpy.getattr("ndarray")?.cast_into()?.unbind(),
                floating: numpy.getattr("floating")?.cast_into()?.unbind(),
                zeros: numpy.getattr("zeros")?.unbind(),
                dtypes: PrimType::NAMED.iter().map(dtype).collect::<PyResult<_>>()?,
            })
        })
    }

    fn dtype(&self, element: PrimType) -> &Py<PyAny> {
        &self.dtypes[element.min(PrimType::Bool) as usize]
    }
}

/// The base of a NumPy array: host memory that a call returned.
#[pyclass(frozen, module = "kenaz._native")]
struct Memory(Shared);

#[pymethods]
impl Memory {
    #[expect(unsafe_code)]
    unsafe fn __getbuffer__(
        this: Bound<Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let array = &this.get().0;
        let length = array.bytes().expect("it is on the host").len() as isize;
        // SAFETY: the view keeps `this` alive, whose memory no other array of the runtime's shares.
        match unsafe {
            ffi::PyBuffer_FillInfo(view, this.as_ptr(), array.address(), length, 0, flags)
        } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

/// Only an array on a device is copied.
pub fn to_numpy(py: Python, mut array: Shared) -> PyResult<Bound<PyAny>> {
    let numpy = NumPy::get(py)?;
    let (shape, dtype) = (PyTuple::new(py, array.shape())?, numpy.dtype(array.element()));
    if array.element() == PrimType::Unit || array.shape().contains(&0) {
        return numpy.zeros.bind(py).call1((shape, dtype));
    }
    if array.is_on_device() {
        array = Arc::new(Detached::new(py.detach(|| array.to_host()).map_err(raise)?));
    }
    numpy.ndarray.bind(py).call1((shape, dtype, Memory(array)))
}

/// An array that stays where its program computes.
///
/// Pass it to another call, to `numpy.asarray`, or to any library's `from_dlpack`.
#[pyclass(frozen, module = "kenaz")]
pub struct DeviceArray {
    pub array: Shared,
    device: Device,
}

impl DeviceArray {
    pub fn new(array: Array, device: Device) -> DeviceArray {
        DeviceArray { array: Arc::new(Detached::new(array)), device }
    }
}

#[pymethods]
impl DeviceArray {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.array.shape())
    }

    #[getter]
    fn ndim(&self) -> usize {
        self.array.shape().len()
    }

    #[getter]
    fn dtype(&self, py: Python) -> PyResult<Py<PyAny>> {
        Ok(NumPy::get(py)?.dtype(self.array.element()).clone_ref(py))
    }

    fn __len__(&self) -> usize {
        self.array.shape()[0]
    }

    fn __repr__(&self) -> String {
        let sizes: String = self.array.shape().iter().map(|size| format!("[{size}]")).collect();
        format!("<kenaz.DeviceArray {sizes}{}>", self.array.element())
    }

    /// NumPy itself converts the result to `dtype`.
    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        #[expect(unused_variables)] dtype: Option<Bound<PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match (copy, self.array.is_on_device()) {
            (Some(false), true) => Err(PyValueError::new_err("the array is on a device")),
            (Some(true), false) => to_numpy(py, self.array.clone())?.call_method0("copy"),
            _ => to_numpy(py, self.array.clone()),
        }
    }

    /// It comes back as a NumPy array.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(py, self.array.clone())?.call_method0("__reduce__")
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        self.device.pair()
    }

    /// The call that made it has finished, so no stream has to wait. Any version reads the capsule.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        #[expect(unused_variables)] stream: Option<Bound<PyAny>>,
        #[expect(unused_variables)] max_version: Option<Bound<PyAny>>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let target = dl_device.unwrap_or(self.device.pair());
        if target == self.device.pair() && copy != Some(true) {
            return dlpack::export(py, self.array.clone(), self.device);
        }
        if target != Device::CPU.pair() || copy == Some(false) {
            return Err(PyBufferError::new_err("the array can be copied only to the CPU"));
        }
        let copy = py.detach(|| self.array.to_host()).map_err(raise)?;
        dlpack::export(py, Arc::new(Detached::new(copy)), Device::CPU)
    }
}
