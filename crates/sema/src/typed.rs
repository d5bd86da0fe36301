//! The checked program, as the interpreter and the lowering see it.
//!
//! It is a flat list of definitions. Modules, abstract types, type abbreviations, overloading and
//! syntactic sugar are gone, and so is whatever no entry point reaches.
//!
//! # Variables
//!
//! A [`VarId`] names a value, a size (which is just an `i64` value), or the *shape* that a type
//! parameter stands for. **A variable's scope is not its block.** Once bound, it can be read by
//! everything that is evaluated later, up to the end of the enclosing function body, branch (of
//! `If` or `Match`) or loop iteration. So one mutable frame for each call is the right
//! environment, and a closure copies [`Function::captures`] out of it. Every binder has an id of
//! its own, except that a [`Size::Exp`] may repeat an expression together with its binders.
//!
//! # Shapes
//!
//! Every value knows its whole shape: an empty array knows that of its rows, and a sum knows those
//! of the payloads that it lacks. No size is ever inferred by matching a type against a value. A
//! size is passed as a [`StaticArg`], computed by an expression, or read by [`Pattern::Sized`].
//!
//! A [`Type`] in an expression can be evaluated to a shape at that place: all its variables are
//! bound by then. The two branches of an `If` may give different shapes, which is why it has no
//! type: compare the values. Only sizes differ, and such values hold no functions.
//!
//! # Order of evaluation
//!
//! Subexpressions are evaluated in the order in which their fields are declared here, and lists
//! from first to last. [`ExpKind::Apply`] is the exception.

use cranelift_entity::{PrimaryMap, entity_impl};
use kenaz_base::{PrimOp, PrimType, Scalar, Signature, Span};
pub use kenaz_syntax::ast::{Attr, RangeKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DefId(u32);
entity_impl!(DefId, "def");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(u32);
entity_impl!(VarId, "v");

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// A definition refers only to earlier ones and, if it is recursive, to itself.
    pub defs: PrimaryMap<DefId, Def>,
    /// Each variable's name in the source, or a word that describes a generated one.
    pub var_names: PrimaryMap<VarId, String>,
    pub entries: Vec<Entry>,
    /// The expressions in which each check that remains in compiled code deserves a warning.
    pub watched: Vec<Span>,
}

/// A top-level definition. Each application of a parametric module has definitions of its own.
#[derive(Clone, Debug)]
pub struct Def {
    pub name: String,
    pub span: Span,
    pub attrs: Vec<Attr>,
    /// It captures nothing.
    pub function: Function,
    /// The body's type, in terms of the parameters. Existential sizes are [`Size::Unknown`].
    pub result: Type,
    /// Whether the body mentions this definition. If so, `result` holds no function.
    pub recursive: bool,
    /// Whether it belongs to the prelude, so that a failure in it is the caller's fault.
    pub in_prelude: bool,
}

impl Def {
    /// A constant is evaluated once, before any entry point, in the order of [`Program::defs`].
    pub fn is_constant(&self) -> bool {
        self.function.statics.is_empty() && self.function.params.is_empty()
    }
}

/// The code of a definition, a local function or a lambda.
///
/// The body runs when all of `params` have arguments: application is curried. A definition with
/// `statics` and no `params` runs at each mention.
#[derive(Clone, Debug)]
pub struct Function {
    /// Type and size parameters, the implicit ones included. Each mention gives their arguments.
    pub statics: Vec<VarId>,
    pub params: Vec<Param>,
    pub body: Exp,
    /// The variables of enclosing functions that it uses: values, sizes and shapes. All are bound
    /// when the closure is made.
    pub captures: Vec<VarId>,
}

#[derive(Clone, Debug)]
pub struct Param {
    /// It cannot fail to match.
    pub pattern: Pattern,
    /// Whether the function may overwrite the argument.
    pub consumed: bool,
}

/// What one of [`Function::statics`] is bound to. It is evaluated where the name is mentioned.
#[derive(Clone, Debug)]
pub enum StaticArg {
    /// Binds the parameter to this type's shape.
    Type(Type),
    /// Binds the parameter to this `i64`. It is never [`Size::Unknown`].
    Size(Size),
}

#[derive(Clone, Debug)]
pub enum Type {
    /// Never [`PrimType::Unit`]: `()` is the empty record.
    Prim(PrimType),
    Array(Size, Box<Type>),
    /// A tuple's fields are `0`, `1`, … in that order; other records' are sorted by name.
    Record(Vec<(String, Type)>),
    /// Constructors, without the `#`, sorted by name, and their payloads.
    Sum(Vec<(String, Vec<Type>)>),
    /// A function has no shape.
    Function,
    /// The shape that this type parameter is bound to.
    Param(VarId),
    /// An accumulator that writes into an array of this type.
    Acc(Box<Type>),
}

#[derive(Clone, Debug)]
pub enum Size {
    Const(i64),
    Var(VarId),
    /// An `i64` expression that consumes nothing. It can fail like any other.
    Exp(Box<Exp>),
    /// Only a value can tell: an existential size, or one that an abstract type hides. It can be
    /// part of a type parameter's shape. A coercion accepts any size here, in a loop it may change,
    /// and where a value must be made up (a payload that is absent) it is 0.
    Unknown,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Wildcard,
    Var(VarId),
    /// One pattern for each field, in the order of [`Type::Record`].
    Record(Vec<Pattern>),
    /// Matches what is equal under [`PrimOp::Eq`].
    Literal(Scalar),
    /// A position in [`Type::Sum`], and a pattern for each part of the payload.
    Constructor(usize, Vec<Pattern>),
    /// Binds sizes from the value's shape, then matches the value against the inner pattern.
    Sized(Vec<SizeBinding>, Box<Pattern>),
}

/// Binds `var` to the outer length of the array that `path` leads to in a shape.
#[derive(Clone, Debug)]
pub struct SizeBinding {
    pub var: VarId,
    pub path: Vec<ShapeStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeStep {
    /// From an array to its rows.
    Row,
    Field(usize),
    /// A constructor, which need not be the value's own, and a position in its payload.
    Payload(usize, usize),
}

#[derive(Clone, Debug)]
pub struct Exp {
    pub kind: ExpKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExpKind {
    Literal(Scalar),
    /// A one-dimensional array of literals, such as a string. It may be empty.
    Literals(PrimType, Vec<Scalar>),
    /// There are static arguments exactly if the variable is a local function with `statics`.
    Local(VarId, Vec<StaticArg>),
    Global(DefId, Vec<StaticArg>),
    /// `???`, which fails. The type may be a function's.
    Hole(Type),
    /// Fields in the order of [`Type::Record`].
    Record(Vec<Exp>),
    Project(Box<Exp>, usize),
    UpdateField {
        record: Box<Exp>,
        field: usize,
        value: Box<Exp>,
    },
    /// At least one row; all have the same shape.
    Array(Vec<Exp>),
    /// An array with no rows, and the type of a row.
    EmptyArray(Type),
    /// `ty` is a [`Type::Sum`], and gives the shapes of the other constructors' payloads.
    Construct {
        constructor: usize,
        payload: Vec<Exp>,
        ty: Type,
    },
    /// `start..second...end` and its kin, at the integer type `ty`. Fails if it is invalid.
    Range {
        start: Box<Exp>,
        second: Option<Box<Exp>>,
        end: Box<Exp>,
        kind: RangeKind,
        ty: PrimType,
    },
    /// At most one index for each dimension. Fails out of bounds.
    Index(Box<Exp>, Vec<Index>),
    /// Consumes `array`. Fails out of bounds, or if `value` lacks the shape of what it replaces.
    Update {
        indices: Vec<Index>,
        value: Box<Exp>,
        array: Box<Exp>,
    },
    /// An operation at a type, with all its operands. Fails where [`PrimOp::eval`] gives `None`.
    Prim(PrimOp, PrimType, Vec<Exp>),
    /// `==` on two values of one type that holds no function. Arrays of unequal shapes differ.
    Equal(Box<Exp>, Box<Exp>),
    /// An intrinsic with all its arguments. The type is that of the result, with its existential
    /// sizes unknown; it need only be evaluated where the arguments do not show the shape.
    Intrinsic(Intrinsic, Vec<Exp>, Type),
    /// **Evaluates the arguments from last to first, then the function,** and then applies it to
    /// them from first to last. There may be fewer or more than the function has parameters.
    Apply(Box<Exp>, Vec<Exp>),
    Lambda(Box<Function>),
    /// Binds each pattern in turn, none of which can fail, and gives the last expression's value.
    Block(Vec<(Pattern, Exp)>, Box<Exp>),
    /// Also stands for `&&` and `||`.
    If(Box<Exp>, Box<Exp>, Box<Exp>),
    /// Takes the first case that matches. One always does.
    Match(Box<Exp>, Vec<(Pattern, Exp)>),
    Loop(Box<Loop>),
    /// Fails unless the value has the sizes of `ty`. Nothing is checked under a
    /// [`Type::Param`] or at a [`Size::Unknown`].
    Coerce {
        value: Box<Exp>,
        ty: Type,
        reason: Coercion,
    },
    /// Fails unless `condition`, whose source is `text`, holds; then evaluates `body`.
    Assert {
        condition: Box<Exp>,
        text: String,
        body: Box<Exp>,
    },
    /// A `trace` has a tag: its position, if the source gives no other.
    Attributed(Attr, Box<Exp>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coercion {
    /// The program says `:>`.
    Written,
    /// An entry point's arguments must have the sizes that its parameters state.
    EntryArgument,
}

/// Every expression here is an `i64`.
#[derive(Clone, Debug)]
pub enum Index {
    At(Exp),
    Slice { start: Option<Exp>, end: Option<Exp>, stride: Option<Exp> },
}

/// Evaluates `init`, then the bound or array of a `for`, once. Before each iteration, and before
/// each test of a `while`, `pattern` is bound to the current value.
#[derive(Clone, Debug)]
pub struct Loop {
    pub init: Exp,
    pub form: LoopForm,
    pub pattern: Pattern,
    /// The type of the current value, which can be evaluated after `init`. A size can change
    /// between iterations only where the shape has a [`Size::Unknown`].
    pub ty: Type,
    pub body: Exp,
}

#[derive(Clone, Debug)]
pub enum LoopForm {
    /// `counter` runs from 0 to below `bound`, at the integer type `ty`.
    For {
        counter: VarId,
        ty: PrimType,
        bound: Exp,
    },
    ForIn {
        element: Pattern,
        array: Exp,
    },
    While(Exp),
}

/// The operations on arrays that the prelude is written with. `*` marks a consumed argument, or
/// a result that shares no storage with an argument. A rank `r` counts indexed dimensions, and an
/// index `ix` is an `i64` at rank 1 and a tuple of `r` of them otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `(a -> b) -> [n]a -> *[n]b`. The result's type gives the shape of `b`, also when `n` is 0.
    Map,
    /// `(a -> a -> a) -> a -> [n]a -> a`
    Reduce,
    /// As `Reduce`, with an operator that commutes.
    ReduceComm,
    /// `(a -> a -> a) -> a -> [n]a -> *[n]a`, inclusive.
    Scan,
    /// `(dest: *[k]…a) -> (a -> a -> a) -> (neutral: a) -> [n]ix -> [n]a -> *[k]…a`, at rank 1
    /// to 3. Skips an index that is out of bounds.
    Hist(u8),
    /// `(dest: *[k]…a) -> [n]ix -> [n]a -> *[k]…a`, at rank 1 to 3. Skips likewise.
    Scatter(u8),
    /// `(a -> ?[k].([k]b, c)) -> [n]a -> ?[m].([n]i64, [m]b, [n]c)`: each call's `k`, their arrays
    /// joined, and their second results. The result's type gives the shapes of `b` and `c`.
    FlatMap,
    /// `(n: i64) -> *[n]i64`. Fails if `n` is negative, as the range `0..1..<n` does.
    Iota,
    /// `(n: i64) -> a -> *[n]a`. Fails likewise.
    Replicate,
    /// `[n]a -> [m]a -> *[n + m]a`
    Concat,
    /// `a -> *a`, for any `a` without functions.
    Copy,
    /// As `Copy`, and the result is really stored, in row-major order.
    Manifest,
    /// `[n]a -> [n]b -> … -> *[n](a, b, …)`, of two to five arrays.
    Zip,
    /// `[n](a, b, …) -> ([n]a, [n]b, …)`, of two to five fields.
    Unzip,
    /// `[n][m]a -> [n * m]a`
    Flatten,
    /// `(n: i64) -> (m: i64) -> [n * m]a -> [n][m]a`. Fails if `n` or `m` is negative, or if their
    /// product is not the length.
    Unflatten,
    /// `[n][m]a -> [m][n]a`
    Transpose,
    /// `[n]a -> (offset: i64) -> (n1: i64) -> (stride1: i64) -> … -> [n1]…a`, with a length and a
    /// stride for each of 2 to 4 dimensions. Fails out of bounds.
    FlatIndex(u8),
    /// `*[n]a -> (offset: i64) -> (stride1: i64) -> … -> [n1]…a -> *[n]a`, with a stride for each
    /// of 2 to 4 dimensions. Fails out of bounds.
    FlatUpdate(u8),
    /// `(dest: *[k]a) -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *[k]a`. Writes overwrite.
    ScatterStream,
    /// `(dest: *[k]a) -> (a -> a -> a) -> (neutral: a) -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b
    /// -> *[k]a`. Writes combine.
    HistStream,
    /// `*acc ([k]a) -> i64 -> a -> *acc ([k]a)`. Skips an index that is out of bounds.
    AccWrite,
    /// `(a -> b) -> (x: a) -> (tangent: a) -> (b, b)`: the result and its tangent.
    Jvp2,
    /// `(a -> b) -> (x: a) -> (adjoint: b) -> (b, a)`: the result and the adjoint of `x`.
    Vjp2,
    /// `(f: a -> b) -> (b -> b -> a) -> (x: a) -> b`. It is `f x`; under `Vjp2`, the second function
    /// takes the result and its adjoint to the adjoint of `x`.
    WithVjp,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub signature: Signature,
    pub span: Span,
    /// Has no `statics`, and exactly one parameter for each of the signature's: with none, it is a
    /// constant. It reads and checks its arguments' sizes itself.
    pub def: DefId,
}
