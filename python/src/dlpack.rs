//! Arrays to and from other libraries, as DLPack's `DLManagedTensor`.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::slice;

use kenaz_base::PrimType;
use kenaz_driver::{Array, Backend, Library};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::array::Shared;
use crate::raise;

const FRESH: &CStr = c"dltensor";
const USED: &CStr = c"used_dltensor";

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Device {
    kind: i32,
    number: i32,
}

impl Device {
    pub const CPU: Device = Device { kind: 1, number: 0 };
    const OPENCL: Device = Device { kind: 4, number: 0 };

    /// Programs run on the first device that the process can see.
    pub fn of(backend: Backend) -> Device {
        match backend {
            Backend::C | Backend::Multicore => Device::CPU,
            Backend::Cuda => Device { kind: 2, number: 0 },
            Backend::Hip => Device { kind: 10, number: 0 },
            Backend::OpenCl => Device::OPENCL,
        }
    }

    pub fn pair(self) -> (i32, i32) {
        (self.kind, self.number)
    }
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl DataType {
    fn of(element: PrimType) -> DataType {
        let code = match element {
            _ if element.is_signed() => 0,
            _ if element.is_unsigned() => 1,
            _ if element.is_float() => 2,
            _ => 6,
        };
        DataType { code, bits: element.bits() as u8, lanes: 1 }
    }
}

#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: Device,
    rank: i32,
    data_type: DataType,
    shape: *const usize,
    /// In elements. Null stands for row-major order.
    strides: *const usize,
    byte_offset: usize,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Tensor)>,
}

fn row_major_strides(shape: &[usize]) -> Vec<usize> {
    let product = |sizes: &[usize]| sizes.iter().fold(1usize, |all, &size| all.wrapping_mul(size));
    (0..shape.len()).map(|axis| product(&shape[axis + 1..])).collect()
}

/// A tensor, and what it points into.
#[repr(C)]
struct Exported {
    tensor: Tensor,
    strides: Vec<usize>,
    array: Shared,
}

pub fn export(py: Python, array: Shared, device: Device) -> PyResult<Bound<PyCapsule>> {
    unsafe extern "C" fn delete(tensor: *mut Tensor) {
        // SAFETY: it is the first field of the box below, and is deleted once.
        drop(unsafe { Box::from_raw(tensor.cast::<Exported>()) });
    }
    unsafe extern "C" fn delete_unless_used(capsule: *mut ffi::PyObject) {
        // SAFETY: whoever takes over the tensor renames the capsule.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, FRESH.as_ptr()) != 0 {
                delete(ffi::PyCapsule_GetPointer(capsule, FRESH.as_ptr()).cast());
            }
        }
    }
    let strides = row_major_strides(array.shape());
    let tensor = Tensor {
        data: array.address(),
        device,
        rank: strides.len() as i32,
        data_type: DataType::of(array.element()),
        shape: array.shape().as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
        context: ptr::null_mut(),
        deleter: Some(delete),
    };
    let pointer = NonNull::from(Box::leak(Box::new(Exported { tensor, strides, array }))).cast();
    // SAFETY: the capsule owns the box.
    unsafe {
        PyCapsule::new_with_pointer_and_destructor(py, pointer, FRESH, Some(delete_unless_used))
    }
}

/// Another library's tensor, until it is dropped.
struct Imported(*mut Tensor);

// SAFETY: DLPack lets any thread call a deleter.
unsafe impl Send for Imported {}

impl Drop for Imported {
    fn drop(&mut self) {
        // SAFETY: we own the tensor.
        unsafe { (*self.0).deleter.inspect(|delete| delete(self.0)) };
    }
}

/// Nothing, unless it is a row-major array on `device`, of a type that Futhark has.
pub fn import(
    capsule: &Bound<PyCapsule>,
    library: &Library,
    device: Device,
) -> PyResult<Option<Array>> {
    let pointer = capsule.pointer_checked(Some(FRESH))?.cast::<Tensor>();
    // SAFETY: that is what a capsule of this name holds.
    let tensor = unsafe { pointer.as_ref() };
    let element = PrimType::NAMED.into_iter().find(|&it| DataType::of(it) == tensor.data_type);
    // An OpenCL buffer would belong to another context.
    let is_here = tensor.device == device && device != Device::OPENCL;
    let Some(element) = element.filter(|_| is_here && tensor.rank > 0) else { return Ok(None) };
    // SAFETY: the shape and the strides have a number for each dimension.
    let each_axis = |numbers| unsafe { slice::from_raw_parts(numbers, tensor.rank as usize) };
    let shape = each_axis(tensor.shape).to_vec();
    let is_row_major = tensor.strides.is_null() || {
        let (given, dense) = (each_axis(tensor.strides), row_major_strides(&shape));
        (0..shape.len()).all(|axis| shape[axis] == 1 || given[axis] == dense[axis])
    };
    let data = tensor.data.wrapping_byte_add(tensor.byte_offset);
    if !is_row_major || data.is_null() || !data.addr().is_multiple_of(element.bytes()) {
        return Ok(None);
    }
    // SAFETY: the name is static, and tells the producer that the tensor is ours now.
    unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), USED.as_ptr()) };
    let (owner, address) = (Box::new(Imported(pointer.as_ptr())), data.expose_provenance());
    let wrap = || {
        let data = ptr::with_exposed_provenance_mut(address);
        // SAFETY: the tensor was checked above, and `owner` keeps its memory.
        unsafe { Array::foreign(library, element, &shape, data, owner) }
    };
    capsule.py().detach(wrap).map(Some).map_err(raise)
}
