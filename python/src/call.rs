//! Calls an entry point on values that need no conversion.

use std::sync::Arc;

use kenaz_base::{PrimType, Scalar};
use kenaz_driver::{Argument, Callable, Leaf};
use pyo3::IntoPyObjectExt;
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyTuple};

use crate::array::{Detached, DeviceArray, NumPy, Shared, to_numpy};
use crate::dlpack::Device;
use crate::raise;

#[pyclass(frozen, module = "kenaz._native")]
pub struct Entry {
    callable: Detached<Callable>,
    params: Vec<kenaz_base::Leaf>,
    device: Device,
}

/// An argument, kept alive and in place while the GIL is released.
enum Held {
    Scalar(Scalar),
    Buffer(PrimType, PyUntypedBuffer),
    Array(Shared),
}

impl Entry {
    pub fn new(callable: Callable, device: Device) -> Entry {
        let params = callable.signature().0.param_leaves();
        Entry { callable: Detached::new(callable), params, device }
    }
}

#[pymethods]
impl Entry {
    /// Gives the result's leaves, or None unless each value is just what its leaf needs.
    fn call<'py>(
        &self,
        values: &Bound<'py, PyTuple>,
        on_device: bool,
    ) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let (py, numpy) = (values.py(), NumPy::get(values.py())?);
        let held = values.iter().zip(&self.params).map(|(value, leaf)| match leaf.rank {
            0 => scalar(&value, leaf.element, numpy).map(Held::Scalar),
            rank => array(&value, leaf.element, rank, numpy),
        });
        let held: Option<Vec<Held>> = held.collect();
        let Some(held) = held.filter(|_| values.len() == self.params.len()) else {
            return Ok(None);
        };
        let results = py.detach(|| self.callable.call(held.iter().map(Held::argument).collect()));
        let results = results.map_err(raise)?.into_iter().map(|leaf| match leaf {
            Leaf::Scalar(it) if it.ty().is_float() => it.as_float().into_bound_py_any(py),
            Leaf::Scalar(it) if it.ty().is_signed() => it.as_i64().into_bound_py_any(py),
            Leaf::Scalar(it) if it.ty().is_unsigned() => it.bits().into_bound_py_any(py),
            Leaf::Scalar(it) => it.as_bool().into_bound_py_any(py),
            Leaf::Array(it) if on_device && it.element() != PrimType::Unit => {
                DeviceArray::new(it, self.device).into_bound_py_any(py)
            }
            Leaf::Array(it) => to_numpy(py, Arc::new(Detached::new(it))),
        });
        PyTuple::new(py, results.collect::<PyResult<Vec<_>>>()?).map(Some)
    }
}

impl Held {
    fn argument(&self) -> Argument<'_> {
        match self {
            Held::Scalar(scalar) => Argument::Scalar(*scalar),
            Held::Array(array) => Argument::Array(array),
            &Held::Buffer(element, ref buffer) => {
                let bytes = match buffer.item_count() * element.bytes() {
                    0 => &[],
                    // SAFETY: the buffer is contiguous, and stays exported while `self` lasts. As for
                    // NumPy's own functions, other threads must not write to it meanwhile.
                    #[expect(unsafe_code)]
                    length => unsafe {
                        std::slice::from_raw_parts(buffer.buf_ptr().cast(), length)
                    },
                };
                Argument::Host { element, shape: buffer.shape(), bytes }
            }
        }
    }
}

fn scalar(value: &Bound<PyAny>, element: PrimType, numpy: &NumPy) -> Option<Scalar> {
    if let Ok(truth) = value.cast::<PyBool>() {
        return (!element.is_numeric()).then(|| Scalar::from_bits(element, truth.is_true().into()));
    }
    if element.is_integer() {
        let signed = value.extract::<i64>().map(i128::from);
        let integer = signed.or_else(|_| value.extract::<u64>().map(i128::from)).ok()?;
        return Some(Scalar::from_int(element, integer)).filter(|it| it.as_int() == integer);
    }
    let is_real = value.is_instance_of::<PyFloat>()
        || value.is_instance_of::<PyInt>()
        || value.is_instance(numpy.floating.bind(value.py())).ok()?;
    let real: f64 = (is_real && element.is_float()).then(|| value.extract())?.ok()?;
    Some(Scalar::from_float(element, real))
        .filter(|it| it.as_float().is_finite() || !real.is_finite())
}

fn array(value: &Bound<PyAny>, element: PrimType, rank: usize, numpy: &NumPy) -> Option<Held> {
    // A subclass may mean something else by its elements, as a masked array does.
    if !value.is_exact_instance(numpy.ndarray.bind(value.py())) {
        let array = &value.cast::<DeviceArray>().ok()?.get().array;
        let fits = (array.element(), array.shape().len()) == (element, rank);
        return fits.then(|| Held::Array(array.clone()));
    }
    let (buffer, bytes) = (PyUntypedBuffer::get(value).ok()?, element.bytes());
    let wanted = match element {
        _ if element.is_signed() => ElementType::SignedInteger { bytes },
        _ if element.is_unsigned() => ElementType::UnsignedInteger { bytes },
        _ if element.is_float() => ElementType::Float { bytes },
        _ => ElementType::Bool,
    };
    let fits = ElementType::from_format(buffer.format()) == wanted
        && !matches!(buffer.format().to_bytes(), [b'>' | b'!', ..])
        && buffer.dimensions() == rank
        && buffer.is_c_contiguous();
    fits.then_some(Held::Buffer(element, buffer))
}
