//! Regular arrays of one primitive type, as strided views of packed, mutable storage.

use std::cell::RefCell;
use std::rc::Rc;

use kenaz_base::{PrimType, Scalar};
use smallvec::SmallVec;

use crate::failure::{Outcome, fail};
use crate::tape::{CONSTANT, Node, Number};
use crate::value::Value;

#[derive(Clone, Copy)]
pub(crate) struct Dimension {
    pub length: i64,
    /// In elements. It may have wrapped where it is never multiplied by more than 0.
    pub stride: i64,
}

pub(crate) type Dimensions = SmallVec<[Dimension; 3]>;

/// What is taken of one dimension. It is known to be within bounds.
#[derive(Clone, Copy)]
pub(crate) enum Pick {
    At(i64),
    Slice { start: i64, length: i64, step: i64 },
}

#[derive(Clone)]
pub(crate) struct Array {
    pub element: PrimType,
    pub dimensions: Dimensions,
    offset: i64,
    /// Views share the outer `Rc`, and see each other's writes. Copies share the inner one until
    /// either is written to.
    storage: Rc<RefCell<Rc<Storage>>>,
}

#[derive(Clone, Default)]
struct Storage {
    bytes: Vec<u8>,
    /// One for each element, or none as long as no element varies under a derivative.
    nodes: Vec<Node>,
}

impl Storage {
    fn nodes_mut(&mut self, element: PrimType) -> &mut [Node] {
        self.nodes.resize(self.bytes.len() / element.bytes(), CONSTANT);
        &mut self.nodes
    }
}

impl Array {
    /// From little-endian elements in row-major order.
    pub fn from_bytes(element: PrimType, shape: impl Iterator<Item = i64>, bytes: Vec<u8>) -> Self {
        let mut dimensions: Dimensions =
            shape.map(|length| Dimension { length, stride: 0 }).collect();
        let mut stride = 1i64;
        for dimension in dimensions.iter_mut().rev() {
            dimension.stride = stride;
            stride = stride.wrapping_mul(dimension.length);
        }
        let storage = Rc::new(RefCell::new(Rc::new(Storage { bytes, nodes: Vec::new() })));
        Array { element, dimensions, offset: 0, storage }
    }

    pub fn zeros(element: PrimType, shape: impl Iterator<Item = i64> + Clone) -> Outcome<Array> {
        let size = shape.clone().fold(element.bytes(), |size, n| size.saturating_mul(n as usize));
        let mut bytes = Vec::new();
        if bytes.try_reserve_exact(size).is_err() {
            let shape = shape_text(shape);
            return fail(format!(
                "Out of memory: cannot allocate an array of type {shape}{element}."
            ));
        }
        bytes.resize(size, 0);
        Ok(Array::from_bytes(element, shape, bytes))
    }

    /// An array of rank 0.
    pub fn of_number(number: Number) -> Array {
        let array = Array::from_bytes(number.scalar.ty(), std::iter::empty(), vec![0; 8]);
        array.set_number(&[], number);
        array
    }

    pub fn shape(&self) -> impl Iterator<Item = i64> + Clone {
        self.dimensions.iter().map(|dimension| dimension.length)
    }

    pub fn is_empty(&self) -> bool {
        self.shape().any(|length| length == 0)
    }

    /// The element at one index for each dimension.
    #[inline]
    pub fn get(&self, index: &[i64]) -> Scalar {
        let (at, bytes) = (self.position(index), &self.storage.borrow().bytes);
        let bits = match self.element.bytes() {
            0 => 0,
            1 => bytes[at].into(),
            2 => u16::from_le_bytes(bytes.as_chunks().0[at]).into(),
            4 => u32::from_le_bytes(bytes.as_chunks().0[at]).into(),
            _ => u64::from_le_bytes(bytes.as_chunks().0[at]),
        };
        Scalar::from_bits(self.element, bits)
    }

    /// Like `get`, but it keeps what the element varies with.
    #[inline]
    pub fn get_value(&self, index: &[i64]) -> Value {
        let scalar = self.get(index);
        match &self.storage.borrow().nodes[..] {
            [] => Value::from(scalar),
            nodes => Number { scalar, node: nodes[self.position(index)] }.into(),
        }
    }

    #[inline]
    pub fn set(&self, index: &[i64], scalar: Scalar) {
        self.set_number(index, scalar.into());
    }

    #[inline]
    pub fn set_number(&self, index: &[i64], Number { scalar, node }: Number) {
        let (at, mut storage) = (self.position(index), self.storage.borrow_mut());
        let storage = Rc::make_mut(&mut storage);
        if node != CONSTANT || !storage.nodes.is_empty() {
            storage.nodes_mut(self.element)[at] = node;
        }
        let (bytes, bits) = (&mut storage.bytes, scalar.bits());
        match self.element.bytes() {
            0 => {}
            1 => bytes[at] = bits as u8,
            2 => bytes.as_chunks_mut().0[at] = (bits as u16).to_le_bytes(),
            4 => bytes.as_chunks_mut().0[at] = (bits as u32).to_le_bytes(),
            _ => bytes.as_chunks_mut().0[at] = bits.to_le_bytes(),
        }
    }

    #[inline]
    fn position(&self, index: &[i64]) -> usize {
        let steps = index.iter().zip(&self.dimensions);
        steps.fold(self.offset, |at, (&index, dimension)| advance(at, index, dimension.stride))
            as usize
    }

    /// The view that is left after indexing the outer dimensions.
    pub fn row(&self, index: &[i64]) -> Array {
        self.view(index, index.len(), &[])
    }

    /// A view that starts at `origin`, and has `outer` in place of the first `replaced` dimensions.
    pub fn view(&self, origin: &[i64], replaced: usize, outer: &[Dimension]) -> Array {
        let dimensions = outer.iter().chain(&self.dimensions[replaced..]).copied().collect();
        let (offset, storage) = (self.position(origin) as i64, self.storage.clone());
        Array { element: self.element, dimensions, offset, storage }
    }

    pub fn slice(&self, picks: &[Pick]) -> Array {
        let mut origin = SmallVec::<[i64; 4]>::new();
        let mut outer = Dimensions::new();
        for (pick, dimension) in picks.iter().zip(&self.dimensions) {
            let (Pick::At(start) | Pick::Slice { start, .. }) = *pick;
            origin.push(start);
            if let Pick::Slice { length, step, .. } = *pick {
                outer.push(Dimension { length, stride: dimension.stride.wrapping_mul(step) });
            }
        }
        self.view(&origin, picks.len(), &outer)
    }

    /// A view in which every row is this array. It must not be written to.
    pub fn repeated(&self, length: i64) -> Array {
        self.view(&[], 0, &[Dimension { length, stride: 0 }])
    }

    /// An array of the same elements that no write to this one affects.
    pub fn copy(&self) -> Outcome<Array> {
        let storage = self.storage.borrow().clone();
        let size = self.contiguous_count().map(|count| count * self.element.bytes());
        if size == Some(storage.bytes.len()) {
            return Ok(Array { storage: Rc::new(RefCell::new(storage)), ..self.clone() });
        }
        self.packed()
    }

    /// A copy with row-major storage of its own.
    pub fn packed(&self) -> Outcome<Array> {
        let packed = Array::zeros(self.element, self.shape())?;
        packed.assign(self)?;
        Ok(packed)
    }

    /// The little-endian elements in row-major order.
    pub fn to_bytes(&self) -> Outcome<Vec<u8>> {
        Ok(Rc::unwrap_or_clone(self.packed()?.storage.take()).bytes)
    }

    /// The number of elements, if they lie side by side in row-major order.
    fn contiguous_count(&self) -> Option<usize> {
        let grow = |count: i64, dimension: &Dimension| {
            count.checked_mul(dimension.length).filter(|_| dimension.stride == count)
        };
        self.dimensions.iter().rev().try_fold(1, grow).map(|count| count as usize)
    }

    /// Overwrites every element with that of an array of the same shape.
    pub fn assign(&self, source: &Array) -> Outcome<()> {
        if Rc::ptr_eq(&self.storage, &source.storage) {
            return self.assign(&source.packed()?);
        }
        if self.element != PrimType::Unit && !self.is_empty() {
            let (mut storage, from) = (self.storage.borrow_mut(), source.storage.borrow());
            let to = Rc::make_mut(&mut storage);
            let (target, source) = (self.layout(), source.layout());
            if !from.nodes.is_empty() {
                copy_elements(to.nodes_mut(self.element), target, &from.nodes, source);
            } else if !to.nodes.is_empty() {
                let everywhere = source.1.iter().map(|part| Dimension { stride: 0, ..*part });
                let everywhere: Dimensions = everywhere.collect();
                copy_elements(&mut to.nodes, target, &[CONSTANT], (0, &everywhere));
            }
            let (to, from) = (&mut to.bytes, &from.bytes);
            match self.element.bytes() {
                1 => copy_elements(to, target, from, source),
                2 => copy_elements::<[u8; 2]>(
                    to.as_chunks_mut().0,
                    target,
                    from.as_chunks().0,
                    source,
                ),
                4 => copy_elements::<[u8; 4]>(
                    to.as_chunks_mut().0,
                    target,
                    from.as_chunks().0,
                    source,
                ),
                _ => copy_elements::<[u8; 8]>(
                    to.as_chunks_mut().0,
                    target,
                    from.as_chunks().0,
                    source,
                ),
            }
        }
        Ok(())
    }

    fn layout(&self) -> Layout<'_> {
        (self.offset, &self.dimensions)
    }
}

type Layout<'a> = (i64, &'a [Dimension]);

/// The positions of an empty array can be anything, so they wrap.
#[inline]
fn advance(position: i64, index: i64, stride: i64) -> i64 {
    position.wrapping_add(index.wrapping_mul(stride))
}

fn copy_elements<T: Copy>(to: &mut [T], target: Layout, from: &[T], source: Layout) {
    let ((to_start, to_dimensions), (from_start, from_dimensions)) = (target, source);
    let ([to_outer, to_inner @ ..], [from_outer, from_inner @ ..]) =
        (to_dimensions, from_dimensions)
    else {
        to[to_start as usize] = from[from_start as usize];
        return;
    };
    for index in 0..to_outer.length {
        let to_at = advance(to_start, index, to_outer.stride);
        let from_at = advance(from_start, index, from_outer.stride);
        if to_inner.is_empty() {
            to[to_at as usize] = from[from_at as usize];
        } else {
            copy_elements(to, (to_at, to_inner), from, (from_at, from_inner));
        }
    }
}

/// `[2][3]`
pub(crate) fn shape_text(shape: impl Iterator<Item = i64>) -> String {
    shape.map(|length| format!("[{length}]")).collect()
}
