//! Programs, functions and bodies, and the side tables of their variables and source positions.

use cranelift_entity::{PrimaryMap, entity_impl};
use kenaz_base::{PrimType, Scalar, Signature, Span};

use crate::Op;

/// Bound exactly once in the whole program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "f");

/// A source position, with the chain of inlined calls that led to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin(u32);
entity_impl!(Origin, "origin");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    Var(Var),
    Const(Scalar),
}

impl Atom {
    pub fn as_var(self) -> Option<Var> {
        match self {
            Atom::Var(var) => Some(var),
            Atom::Const(_) => None,
        }
    }

    pub fn as_const(self) -> Option<Scalar> {
        match self {
            Atom::Var(_) => None,
            Atom::Const(value) => Some(value),
        }
    }

    /// The value of a constant integer.
    pub fn as_i64(self) -> Option<i64> {
        self.as_const().filter(|value| value.ty().is_integer()).map(Scalar::as_i64)
    }

    /// The variable of an operand whose type has no constants.
    pub fn array(self) -> Var {
        self.as_var().expect("arrays and buffers are variables")
    }
}

impl From<Var> for Atom {
    fn from(var: Var) -> Atom {
        Atom::Var(var)
    }
}

impl<T: Into<Scalar>> From<T> for Atom {
    fn from(value: T) -> Atom {
        Atom::Const(value.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(PrimType),
    /// The sizes are `i64`s that are in scope, or bound earlier in the same list of results or
    /// parameters. They have the right values, but equal sizes need not be the same atom.
    Array(PrimType, Vec<Atom>),
    /// The handle of a [`Target`](crate::Target). It can be an argument, but never a result.
    Accumulator,
    /// Flat memory. It takes the place of arrays once memory is planned.
    Buffer(PrimType),
}

impl Type {
    pub const SIZE: Type = Type::Scalar(PrimType::I64);

    /// A scalar if the shape is empty.
    pub fn new(element: PrimType, shape: Vec<Atom>) -> Type {
        if shape.is_empty() { Type::Scalar(element) } else { Type::Array(element, shape) }
    }

    pub fn element(&self) -> PrimType {
        match *self {
            Type::Scalar(ty) | Type::Array(ty, _) | Type::Buffer(ty) => ty,
            Type::Accumulator => PrimType::Unit,
        }
    }

    pub fn shape(&self) -> &[Atom] {
        if let Type::Array(_, shape) = self { shape } else { &[] }
    }

    pub fn shape_mut(&mut self) -> &mut [Atom] {
        if let Type::Array(_, shape) = self { shape } else { &mut [] }
    }

    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Type::Array(..))
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self, Type::Buffer(_))
    }

    /// Without its outermost `count` dimensions.
    pub fn peel(&self, count: usize) -> Type {
        Type::new(self.element(), self.shape()[count..].to_vec())
    }

    /// An array of this type.
    pub fn lift(&self, outer: &[Atom]) -> Type {
        Type::new(self.element(), [outer, self.shape()].concat())
    }
}

/// What the ids of a program stand for.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub types: PrimaryMap<Var, Type>,
    origins: PrimaryMap<Origin, (Span, Option<Origin>)>,
}

impl Tables {
    pub fn var(&mut self, ty: Type) -> Var {
        self.types.push(ty)
    }

    pub fn type_of(&self, atom: impl Into<Atom>) -> Type {
        match atom.into() {
            Atom::Var(var) => self.types[var].clone(),
            Atom::Const(value) => Type::Scalar(value.ty()),
        }
    }

    pub fn element(&self, atom: impl Into<Atom>) -> PrimType {
        match atom.into() {
            Atom::Var(var) => self.types[var].element(),
            Atom::Const(value) => value.ty(),
        }
    }

    pub fn shape(&self, atom: impl Into<Atom>) -> &[Atom] {
        atom.into().as_var().map_or(&[], |var| self.types[var].shape())
    }

    pub fn origin(&mut self, span: Span, caller: Option<Origin>) -> Origin {
        self.origins.push((span, caller))
    }

    pub fn position(&self, origin: Origin) -> Span {
        self.origins[origin].0
    }

    /// The position and its callers, innermost first.
    pub fn frames(&self, origin: Origin) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(origin), |&at| self.origins[at].1).map(|at| self.origins[at].0)
    }

    /// `origin` as it is seen once its function is inlined at `call`.
    pub fn inlined(&mut self, origin: Origin, call: Origin) -> Origin {
        let frames: Vec<Span> = self.frames(origin).collect();
        frames.into_iter().rev().fold(call, |caller, span| self.origin(span, Some(caller)))
    }
}

/// The source attributes that reach a statement. Inlining adds a call's to all that it inlines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    pub unchecked: bool,
    pub sequential: bool,
    pub sequential_outer: bool,
    pub sequential_inner: bool,
    pub flattening: Flattening,
    pub no_inline: bool,
    pub unroll: bool,
    /// For reverse mode, and of one loop alone: the most trips that it makes.
    pub bound: Option<u32>,
    /// Likewise: how many nested loops stand in for it, so that fewer states are saved.
    pub stripmine: u8,
}

/// Which versions a GPU gets of one combinator. Those inside it are not affected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flattening {
    pub no_threads: bool,
    pub no_blocks: bool,
    pub only_blocks: bool,
    /// Inner operations whose sizes vary are not flattened.
    pub only_regular: bool,
}

impl std::ops::BitOrAssign for Flattening {
    fn bitor_assign(&mut self, other: Self) {
        self.no_threads |= other.no_threads;
        self.no_blocks |= other.no_blocks;
        self.only_blocks |= other.only_blocks;
        self.only_regular |= other.only_regular;
    }
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub results: Vec<Var>,
    pub op: Op,
    /// Certificates: results of the assertions that must have held before this runs.
    pub certs: Vec<Var>,
    pub origin: Origin,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub stmts: Vec<Stmt>,
    pub results: Vec<Atom>,
}

#[derive(Clone, Debug, Default)]
pub struct Lambda {
    pub params: Vec<Var>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub origin: Origin,
    pub params: Vec<Var>,
    /// For each parameter, whether the function may overwrite it.
    pub consumed: Vec<bool>,
    /// Variables that only carry the result types, whose sizes are constants of the program,
    /// parameters or earlier results.
    pub results: Vec<Var>,
    /// For each result, whether it shares memory with no other result, constant of the program or
    /// parameter that is not consumed.
    pub fresh: Vec<bool>,
    pub no_inline: bool,
    pub body: Body,
}

/// Its function is called by no other. That takes every size of every leaf of the parameters, in
/// order, and then the leaves; it returns every size of every leaf of the result, and then those.
#[derive(Clone, Debug)]
pub struct Entry {
    pub signature: Signature,
    pub function: FunctionId,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub tables: Tables,
    /// Run once, before any entry point. What these statements bind is in scope in every function.
    pub constants: Vec<Stmt>,
    pub functions: indexmap::IndexMap<FunctionId, Function>,
    pub entries: Vec<Entry>,
}
