//! The scalars and arrays that calls return.

use std::ffi::c_void;
use std::slice;

use kenaz_base::{PrimType, Scalar};
use smallvec::SmallVec;

use super::runtime::{Buffer, Device, Runtime};
use crate::{Error, Library, Value};

pub(super) type Shape = SmallVec<[usize; 4]>;

/// One part of a value, as `EntryType::leaves` lists them.
pub enum Leaf {
    Scalar(Scalar),
    Array(Array),
}

/// A row-major array in host or device memory, which no other array shares.
pub struct Array {
    element: PrimType,
    shape: Shape,
    storage: Storage,
}

enum Storage {
    Block(Block),
    /// In words, for their alignment.
    Heap(Vec<u64>),
}

/// A reference to memory of a runtime's.
pub(super) struct Block {
    pub runtime: &'static Runtime,
    pub buffer: Buffer,
}

impl Block {
    /// On the runtime's device, if it has one.
    pub fn copy_of(runtime: &'static Runtime, bytes: &[u8]) -> Result<Block, Error> {
        let mut buffer = Buffer::NULL;
        // SAFETY: it reads just those bytes.
        runtime.attempt(|error| unsafe {
            (runtime.c.new_buffer)(runtime.handle, bytes.as_ptr(), bytes.len(), &mut buffer, error)
        })?;
        Ok(Block { runtime, buffer })
    }

    /// While this second reference lasts, no call overwrites the memory.
    pub fn share(&self) -> Block {
        // SAFETY: `self` keeps the block alive.
        unsafe { (self.runtime.c.keep)(self.runtime.handle, self.buffer.block) };
        Block { ..*self }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: this is the reference that `self` owns.
        unsafe { (self.runtime.c.drop)(self.runtime.handle, self.buffer.block) }
    }
}

/// The bytes of an array, unless a size or their product is beyond an `i64`.
pub(super) fn byte_count(element: PrimType, shape: &[usize]) -> Option<usize> {
    let fits = |&count: &usize| i64::try_from(count).is_ok();
    let first = if shape.contains(&0) { 0 } else { element.bytes() };
    let bytes = shape.iter().try_fold(first, |bytes, &size| bytes.checked_mul(size));
    bytes.filter(|bytes| fits(bytes) && shape.iter().all(fits))
}

pub(super) fn check_length(element: PrimType, shape: &[usize], bytes: usize) -> Result<(), Error> {
    if byte_count(element, shape) == Some(bytes) {
        return Ok(());
    }
    let count = bytes / element.bytes().max(1);
    Err(Error::Input(format!("An array of shape {shape:?} cannot be made of {count} elements.")))
}

impl Array {
    /// Copies the little-endian elements to host memory.
    pub fn from_bytes(element: PrimType, shape: &[usize], bytes: &[u8]) -> Result<Array, Error> {
        check_length(element, shape, bytes.len())?;
        let mut array = Array::zeroed(element, shape, bytes.len());
        array.bytes_mut().expect("it is on the host").copy_from_slice(bytes);
        Ok(array)
    }

    fn zeroed(element: PrimType, shape: &[usize], bytes: usize) -> Array {
        Array { element, shape: shape.into(), storage: Storage::Heap(vec![0; bytes.div_ceil(8)]) }
    }

    /// Borrows memory that is where `library` computes. Calls never write to it. `owner` is dropped,
    /// on any thread, when nothing uses the memory any more.
    ///
    /// # Safety
    /// While `owner` lasts, `data` holds the elements, is aligned for them, and does not change
    /// during a call. On a device it is the driver's handle.
    pub unsafe fn foreign(
        library: &Library,
        element: PrimType,
        shape: &[usize],
        data: *mut c_void,
        owner: Box<dyn Send>,
    ) -> Result<Array, Error> {
        unsafe extern "C" fn release(owner: *mut c_void) {
            // SAFETY: it is the box below, and is released once.
            drop(unsafe { Box::<Box<dyn Send>>::from_raw(owner.cast()) });
        }
        let too_large = || Error::Input(format!("An array of shape {shape:?} is too large."));
        let bytes = byte_count(element, shape).ok_or_else(too_large)?;
        let (runtime, mut buffer) = (library.runtime(), Buffer::NULL);
        let owner = Box::into_raw(Box::new(owner)).cast();
        // SAFETY: the caller vouches for the memory. After a failure, the owner is still ours.
        unsafe {
            let wrap = runtime.c.wrap;
            runtime
                .attempt(|error| {
                    wrap(runtime.handle, data, bytes, release, owner, &mut buffer, error)
                })
                .inspect_err(|_| release(owner))?;
        }
        Ok(Array::in_block(element, shape.into(), Block { runtime, buffer }))
    }

    pub(super) fn in_block(element: PrimType, shape: Shape, block: Block) -> Array {
        Array { element, shape, storage: Storage::Block(block) }
    }

    /// Copies it, if its block is shared or foreign.
    pub(super) fn unshare(&mut self) -> Result<(), Error> {
        let bytes = self.byte_count();
        let Storage::Block(Block { runtime, buffer }) = &mut self.storage else { return Ok(()) };
        // SAFETY: the buffer holds that many bytes, and the new reference replaces ours.
        runtime
            .attempt(|error| unsafe { (runtime.c.unshare)(runtime.handle, buffer, bytes, error) })
    }

    pub(super) fn block_of(&self, runtime: &Runtime) -> Option<&Block> {
        match &self.storage {
            Storage::Block(block) if block.runtime.device == runtime.device => Some(block),
            _ => None,
        }
    }

    pub fn element(&self) -> PrimType {
        self.element
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn byte_count(&self) -> usize {
        byte_count(self.element, &self.shape).expect("it has been allocated")
    }

    pub fn is_on_device(&self) -> bool {
        matches!(&self.storage, Storage::Block(block) if block.runtime.device != Device::Cpu)
    }

    /// Its address, which is aligned for its elements; on a device, the driver's handle.
    pub fn address(&self) -> *mut c_void {
        match &self.storage {
            Storage::Block(block) => block.buffer.data.0,
            Storage::Heap(words) => words.as_ptr().cast_mut().cast(),
        }
    }

    /// Nothing if it is on a device.
    pub fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: host memory of this length, which nothing changes while `self` is borrowed.
        let bytes = || unsafe { slice::from_raw_parts(self.address().cast(), self.byte_count()) };
        (!self.is_on_device()).then(bytes)
    }

    /// Nothing if it is on a device. Foreign memory is copied first.
    pub fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        if self.is_on_device() || self.unshare().is_err() {
            return None;
        }
        let length = self.byte_count();
        let data = match &mut self.storage {
            Storage::Block(block) => block.buffer.data.0.cast(),
            Storage::Heap(words) => words.as_mut_ptr().cast(),
        };
        // SAFETY: host memory of this length, to which `self` has the only reference.
        Some(unsafe { slice::from_raw_parts_mut(data, length) })
    }

    /// A copy in host memory.
    pub fn to_host(&self) -> Result<Array, Error> {
        let mut copy = Array::zeroed(self.element, &self.shape, self.byte_count());
        let into = copy.bytes_mut().expect("it is on the host");
        match &self.storage {
            // SAFETY: both sides hold that many bytes.
            Storage::Block(Block { runtime, buffer }) => runtime.attempt(|error| unsafe {
                (runtime.c.read)(runtime.handle, *buffer, 0, into.len(), into.as_mut_ptr(), error)
            })?,
            Storage::Heap(_) => into.copy_from_slice(self.bytes().expect("it is on the host")),
        }
        Ok(copy)
    }

    pub fn to_value(&self) -> Result<Value, Error> {
        match self.bytes() {
            Some(bytes) => Ok(Value::from_bytes(self.element, self.shape.to_vec(), bytes.into())),
            None => self.to_host()?.to_value(),
        }
    }
}

impl Leaf {
    pub fn to_value(&self) -> Result<Value, Error> {
        match self {
            Leaf::Scalar(scalar) => Ok((*scalar).into()),
            Leaf::Array(array) => array.to_value(),
        }
    }
}

impl From<&Value> for Leaf {
    fn from(value: &Value) -> Leaf {
        if value.rank() == 0 {
            return Leaf::Scalar(value.get(0));
        }
        let array = Array::from_bytes(value.element(), value.shape(), value.bytes());
        Leaf::Array(array.expect("a value fills its shape"))
    }
}
