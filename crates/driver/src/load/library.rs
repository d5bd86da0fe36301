//! A loaded program, and calls of its entry points.

use std::ffi::c_int;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use kenaz_base::{PrimType, Scalar};
use kenaz_data::ValueType;
use smallvec::SmallVec;

use super::array::{Array, Block, Leaf, Shape, check_length};
use super::runtime::{Buffer, Device, Handle, RawValue, Runtime, cannot_load};
use crate::signature::find_entry;
use crate::{Error, Signature, Value};

/// One leaf of the arguments of a call. Only `Given` is ever overwritten.
pub enum Argument<'a> {
    Scalar(Scalar),
    /// A row-major array, which the CPU reads where it is if it is aligned for its elements.
    Host {
        element: PrimType,
        shape: &'a [usize],
        bytes: &'a [u8],
    },
    /// It is copied only if it is on another device, or the parameter is consumed.
    Array(&'a Array),
    /// Likewise, but a parameter that is consumed takes its memory.
    Given(Array),
}

impl<'a> From<&'a Leaf> for Argument<'a> {
    fn from(leaf: &'a Leaf) -> Self {
        match leaf {
            Leaf::Scalar(scalar) => Argument::Scalar(*scalar),
            Leaf::Array(array) => Argument::Array(array),
        }
    }
}

impl Argument<'_> {
    fn element_and_shape(&self) -> (PrimType, &[usize]) {
        match self {
            Argument::Scalar(scalar) => (scalar.ty(), &[]),
            Argument::Host { element, shape, .. } => (*element, shape),
            Argument::Array(array) => (array.element(), array.shape()),
            Argument::Given(array) => (array.element(), array.shape()),
        }
    }

    pub fn to_value(&self) -> Result<Value, Error> {
        match *self {
            Argument::Scalar(scalar) => Ok(scalar.into()),
            Argument::Host { element, shape, bytes } => {
                check_length(element, shape, bytes.len())?;
                Ok(Value::from_bytes(element, shape.into(), bytes.into()))
            }
            Argument::Array(array) => array.to_value(),
            Argument::Given(ref array) => array.to_value(),
        }
    }
}

/// A program whose kernels are built and whose constants are computed. A clone is the same one.
#[derive(Clone)]
pub struct Library(Arc<Instance>);

struct Instance {
    runtime: &'static Runtime,
    handle: Handle,
    signatures: Vec<Signature>,
    _code: libloading::Library,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: no call is running, since each borrows the instance.
        unsafe { (self.runtime.c.stop)(self.handle) }
    }
}

impl Library {
    /// `path` is the shared object that was made of the program with these signatures.
    pub(crate) fn open(
        runtime: &'static Runtime,
        path: &Path,
        signatures: Vec<Signature>,
    ) -> Result<Library, Error> {
        let mut handle = Handle::NULL;
        // SAFETY: it is our own code, which stays open until the instance has stopped.
        let code = unsafe {
            let code = libloading::Library::new(path).map_err(cannot_load)?;
            let describe = code.get::<unsafe extern "C" fn() -> Handle>(b"kz_compiled_program");
            let program = describe.map_err(cannot_load)?();
            runtime.attempt(|error| {
                (runtime.c.start)(runtime.handle, program, ptr::null(), 0, &mut handle, error)
            })?;
            code
        };
        Ok(Library(Arc::new(Instance { runtime, handle, signatures, _code: code })))
    }

    pub(super) fn runtime(&self) -> &'static Runtime {
        self.0.runtime
    }

    pub fn signatures(&self) -> &[Signature] {
        &self.0.signatures
    }

    pub fn entry(&self, name: &str) -> Result<Callable, Error> {
        let number = find_entry(self.signatures().iter().map(Signature::name), name)?;
        let signature = &self.signatures()[number].0;
        let [params, results] = [signature.param_leaves(), signature.result.leaves()].map(|all| {
            all.iter().map(|leaf| ValueType { element: leaf.element, rank: leaf.rank }).collect()
        });
        Ok(Callable { library: self.clone(), number, params, results })
    }
}

/// An entry point of a loaded program. Calls from several threads take turns.
#[derive(Clone)]
pub struct Callable {
    library: Library,
    number: usize,
    params: Vec<ValueType>,
    results: Vec<ValueType>,
}

type Few<T> = SmallVec<[T; 8]>;

impl Callable {
    pub fn signature(&self) -> &Signature {
        &self.library.signatures()[self.number]
    }

    /// Takes an argument for each leaf of the parameters, and gives the leaves of the result.
    pub fn call(&self, arguments: Vec<Argument>) -> Result<Vec<Leaf>, Error> {
        self.check(&arguments)?;
        let Instance { runtime, handle, .. } = *self.library.0;
        let mut passing = Passing { runtime, held: Few::new() };
        let mut inputs = Few::new();
        for argument in &arguments {
            inputs.push(passing.pass(argument)?);
        }
        let mut shapes: Few<Shape> =
            self.results.iter().map(|ty| Shape::from_elem(0, ty.rank)).collect();
        let blank = |shape: &mut Shape| RawValue {
            scalar: 0,
            buffer: Buffer::NULL,
            shape: shape.as_mut_ptr(),
        };
        let mut outputs: Few<RawValue> = shapes.iter_mut().map(blank).collect();
        // SAFETY: the values have the entry point's types, and their memory fills their shapes.
        runtime.attempt(|error| unsafe {
            let number = self.number as c_int;
            (runtime.c.call)(handle, number, inputs.as_ptr(), outputs.as_mut_ptr(), true, error)
        })?;
        // A result that was an argument needs no copy once these references are gone.
        drop((passing, arguments));
        let leaves = self.results.iter().zip(outputs).zip(shapes).map(|((ty, output), shape)| {
            if ty.rank == 0 {
                return Leaf::Scalar(Scalar::from_bits(ty.element, output.scalar));
            }
            let block = Block { runtime, buffer: output.buffer };
            Leaf::Array(Array::in_block(ty.element, shape, block))
        });
        let mut leaves: Vec<Leaf> = leaves.collect();
        for leaf in &mut leaves {
            if let Leaf::Array(array) = leaf {
                array.unshare()?;
            }
        }
        Ok(leaves)
    }

    fn check(&self, arguments: &[Argument]) -> Result<(), Error> {
        let given = arguments.iter().map(|argument| {
            let (element, shape) = argument.element_and_shape();
            ValueType { element, rank: shape.len() }
        });
        if given.clone().eq(self.params.iter().copied()) {
            return Ok(());
        }
        let [wanted, given] = [self.params.clone(), given.collect()]
            .map(|types| types.iter().map(ValueType::to_string).collect::<Vec<_>>().join(", "));
        let name = self.signature().name();
        Err(Error::Input(format!("`{name}` takes ({wanted}), but was given ({given}).")))
    }
}

/// Brings arguments to where a runtime computes.
struct Passing {
    runtime: &'static Runtime,
    /// References that must last until the call returns.
    held: Few<Block>,
}

impl Passing {
    fn pass(&mut self, argument: &Argument) -> Result<RawValue, Error> {
        let shape = argument.element_and_shape().1.as_ptr().cast_mut();
        let (scalar, buffer) = match *argument {
            Argument::Scalar(scalar) => (scalar.bits(), Buffer::NULL),
            Argument::Host { element, shape, bytes } => {
                check_length(element, shape, bytes.len())?;
                let scalar = match shape {
                    [] => argument.to_value()?.get(0).bits(),
                    _ => 0,
                };
                (scalar, self.host(element, bytes)?)
            }
            Argument::Array(array) => (0, self.array(array, false)?),
            Argument::Given(ref array) => (0, self.array(array, true)?),
        };
        Ok(RawValue { scalar, buffer, shape })
    }

    fn array(&mut self, array: &Array, is_given: bool) -> Result<Buffer, Error> {
        match (array.block_of(self.runtime), array.bytes()) {
            (Some(block), _) if is_given => Ok(block.buffer),
            (Some(block), _) => Ok(self.hold(block.share())),
            (None, Some(bytes)) => self.host(array.element(), bytes),
            (None, None) => self.copy(array.to_host()?.bytes().expect("it is on the host")),
        }
    }

    fn host(&mut self, element: PrimType, bytes: &[u8]) -> Result<Buffer, Error> {
        let is_aligned = bytes.as_ptr().addr().is_multiple_of(element.bytes().max(1));
        if self.runtime.device != Device::Cpu || !is_aligned || bytes.is_empty() {
            return self.copy(bytes);
        }
        Ok(Buffer { block: Handle::NULL, data: Handle(bytes.as_ptr().cast_mut().cast()) })
    }

    fn copy(&mut self, bytes: &[u8]) -> Result<Buffer, Error> {
        Ok(self.hold(Block::copy_of(self.runtime, bytes)?))
    }

    fn hold(&mut self, block: Block) -> Buffer {
        let buffer = block.buffer;
        self.held.push(block);
        buffer
    }
}
