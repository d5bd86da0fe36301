//! Records the operations on the numbers that vary with a derivative's argument.
//!
//! All derivatives share one tape. What an inner one computes is recorded like anything else, which
//! is all that an outer one needs.

use kenaz_base::{Application, Arithmetic, Direction, PrimOp, PrimType, Scalar};

use crate::failure::{Outcome, fail};

/// A position on the tape, from 1.
pub(crate) type Node = u32;

/// The node of a number that varies with nothing.
pub(crate) const CONSTANT: Node = 0;

#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub scalar: Scalar,
    pub node: Node,
}

impl From<Scalar> for Number {
    fn from(scalar: Scalar) -> Number {
        Number { scalar, node: CONSTANT }
    }
}

/// An operation, with its operands packed.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    op: PrimOp,
    ty: PrimType,
    /// Of the operands, and last of the result.
    bits: [u64; 4],
    nodes: [Node; 3],
}

#[derive(Default)]
pub(crate) struct Tape {
    entries: Vec<Entry>,
    /// How many derivatives under way need what is computed now.
    pub watchers: usize,
    is_full: bool,
}

impl Tape {
    /// The node that will be recorded next.
    pub fn next(&self) -> Node {
        self.entries.len() as Node + 1
    }

    /// Fails if something could not be recorded.
    pub fn check(&self) -> Outcome<()> {
        if self.is_full {
            fail("Out of memory: the tape of a derivative is too long.")
        } else {
            Ok(())
        }
    }

    /// The result of an operation, which is recorded if it varies.
    pub fn record(&mut self, op: PrimOp, ty: PrimType, args: &[Number], result: Scalar) -> Number {
        let mut varying = args.iter().enumerate().filter(|(_, arg)| arg.node != CONSTANT);
        if self.watchers == 0 || !varying.any(|(position, _)| op.varies_with(ty, position)) {
            return result.into();
        }
        self.push(op, ty, args, result)
    }

    /// The same number, with a node of its own.
    pub fn mark(&mut self, number: Number) -> Number {
        match number.scalar.ty() {
            PrimType::Unit => number,
            ty => self.push(PrimOp::Convert(ty), ty, &[number], number.scalar),
        }
    }

    fn push(&mut self, op: PrimOp, ty: PrimType, args: &[Number], scalar: Scalar) -> Number {
        let node = self.next();
        self.is_full = self.is_full || node == Node::MAX || self.entries.try_reserve(1).is_err();
        if self.is_full {
            return scalar.into();
        }
        let mut entry = Entry { op, ty, bits: [scalar.bits(); 4], nodes: [CONSTANT; 3] };
        for (position, arg) in args.iter().enumerate() {
            (entry.bits[position], entry.nodes[position]) = (arg.scalar.bits(), arg.node);
        }
        self.entries.push(entry);
        Number { scalar, node }
    }

    /// The position and node of each operand that a node varies with.
    pub fn sources(&self, node: Node) -> impl Iterator<Item = (usize, Node)> + use<> {
        let Entry { op, ty, nodes, .. } = self.entries[node as usize - 1];
        let varies = move |&(at, node): &(usize, Node)| node != CONSTANT && op.varies_with(ty, at);
        nodes.into_iter().enumerate().filter(varies)
    }

    /// Multiplies the seed by a node's derivative in one of its sources.
    pub fn chain(
        &mut self,
        node: Node,
        position: usize,
        seed: Number,
        direction: Direction,
    ) -> Number {
        let Entry { op, ty, bits, nodes } = self.entries[node as usize - 1];
        let args = [0, 1, 2].map(|at| Number {
            scalar: Scalar::from_bits(op.operand_type(ty, at), bits[at]),
            node: nodes[at],
        });
        let result = Number { scalar: Scalar::from_bits(op.result_type(ty), bits[3]), node };
        Application { op, ty, args: &args[..op.arity()], result }
            .chain(self, position, seed, direction)
    }
}

impl Arithmetic for Tape {
    type Value = Number;

    fn constant(&mut self, value: Scalar) -> Number {
        value.into()
    }

    fn apply(&mut self, op: PrimOp, ty: PrimType, args: &[Number]) -> Number {
        let scalars = [0, 1, 2].map(|at| args.get(at).map_or(Scalar::UNIT, |arg| arg.scalar));
        let result = op.eval(ty, &scalars[..args.len()]);
        self.record(op, ty, args, result.expect("it divides by what its operation divided by"))
    }
}
