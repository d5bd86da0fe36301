//! The syntax tree. No name is resolved here, so `a.b` may be a field or a member of a module.

use std::rc::Rc;

use kenaz_base::{PrimType, Span};

pub type Name = Rc<str>;

#[derive(Clone, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// `a.b.name`
#[derive(Clone, Debug)]
pub struct Path {
    pub qualifiers: Vec<Ident>,
    pub last: Ident,
}

impl Path {
    pub fn span(&self) -> Span {
        self.qualifiers.first().unwrap_or(&self.last).span.to(self.last.span)
    }
}

impl From<Ident> for Path {
    fn from(last: Ident) -> Path {
        Path { qualifiers: Vec::new(), last }
    }
}

/// `#[name]`, `#[3]` or `#[name(arguments)]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Name(String),
    Number(u64),
    Compound(String, Vec<Attr>),
}

#[derive(Debug)]
pub struct Dec {
    pub kind: DecKind,
    pub attrs: Vec<Attr>,
    pub local: bool,
}

#[derive(Debug)]
pub enum DecKind {
    Value {
        function: Rc<Function>,
        entry: bool,
    },
    Type(TypeBinding, TypeExp),
    Module(Ident, Rc<ModuleExp>),
    Signature(Ident, Rc<SignatureExp>),
    /// Also `import "file"`, as a local one.
    Open(Rc<ModuleExp>),
}

/// A named function or constant.
#[derive(Debug)]
pub struct Function {
    pub name: Ident,
    pub type_params: Vec<TypeParam>,
    pub lambda: Lambda,
}

#[derive(Debug)]
pub struct Lambda {
    pub params: Vec<Pattern>,
    pub result: Option<TypeExp>,
    pub body: Exp,
}

/// What a type may stand for. Each allows all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifting {
    Unlifted,
    /// `~`: it may hide sizes.
    Sizes,
    /// `^`: it may hold functions.
    Functions,
}

#[derive(Debug)]
pub struct TypeBinding {
    pub name: Ident,
    pub lifting: Lifting,
    pub params: Vec<TypeParam>,
}

#[derive(Debug)]
pub struct TypeParam {
    pub name: Ident,
    /// `None` for a size parameter.
    pub lifting: Option<Lifting>,
}

#[derive(Debug)]
pub struct TypeExp {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Named(Path, Vec<TypeArg>),
    Array(Option<Box<Exp>>, Box<TypeExp>),
    Tuple(Vec<TypeExp>),
    Record(Vec<(Ident, TypeExp)>),
    Sum(Vec<(Ident, Vec<TypeExp>)>),
    Arrow(Option<Ident>, Box<TypeExp>, Box<TypeExp>),
    Unique(Box<TypeExp>),
    Exists(Vec<Ident>, Box<TypeExp>),
}

#[derive(Debug)]
pub enum TypeArg {
    Size(Option<Exp>, Span),
    Type(TypeExp),
}

/// A number's type is that of its suffix. A character is an integer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Int(i128, Option<PrimType>),
    Float(f64, Option<PrimType>),
    Bool(bool),
}

#[derive(Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum PatternKind {
    Wildcard,
    Name(Name),
    Literal(Literal),
    /// Also a tuple, with fields `0`, `1`, ….
    Record(Vec<(Ident, Pattern)>),
    Constructor(Name, Vec<Pattern>),
    Ascribed(Box<Pattern>, Box<TypeExp>),
}

#[derive(Debug)]
pub struct Exp {
    pub kind: ExpKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExpKind {
    Literal(Literal),
    String(String),
    Hole,
    Path(Path),
    /// Also a tuple, with fields `0`, `1`, ….
    Record(Vec<(Ident, Exp)>),
    Array(Vec<Exp>),
    Construct(Name, Vec<Exp>),
    Range {
        start: Box<Exp>,
        second: Option<Box<Exp>>,
        end: Box<Exp>,
        kind: RangeKind,
    },
    Access(Box<Exp>, Step),
    Update(Box<Exp>, Vec<Step>, Box<Exp>),
    LocalOpen(Path, Box<Exp>),
    Negate(Box<Exp>),
    Not(Box<Exp>),
    Apply(Box<Exp>, Vec<Exp>),
    Binary(Path, Box<Exp>, Box<Exp>),
    /// `(left op)`
    LeftSection(Path, Box<Exp>),
    /// `(op right)`
    RightSection(Path, Box<Exp>),
    /// `(.a[i].b)`
    AccessSection(Vec<Step>),
    Lambda(Box<Lambda>),
    Let(Vec<Binding>, Box<Exp>),
    If(Box<Exp>, Box<Exp>, Box<Exp>),
    Match(Box<Exp>, Vec<(Pattern, Exp)>),
    Loop(Box<Loop>),
    Ascribe(Box<Exp>, Box<TypeExp>),
    Coerce(Box<Exp>, Box<TypeExp>),
    Assert(Box<Exp>, Box<Exp>),
    Attributed(Attr, Box<Exp>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeKind {
    /// `...`
    Through,
    /// `..<`
    UpTo,
    /// `..>`
    DownTo,
}

/// One step into a record or an array.
#[derive(Debug)]
pub enum Step {
    Field(Ident),
    Index(Vec<Index>, Span),
}

#[derive(Debug)]
pub enum Index {
    At(Exp),
    /// Start, end and stride.
    Slice(Box<[Option<Exp>; 3]>),
}

#[derive(Debug)]
pub enum Binding {
    Value { sizes: Vec<Ident>, pattern: Pattern, value: Exp },
    Function(Function),
}

#[derive(Debug)]
pub struct Loop {
    pub pattern: Pattern,
    pub init: Exp,
    pub form: LoopForm,
    pub body: Exp,
}

#[derive(Debug)]
pub enum LoopForm {
    For(Ident, Exp),
    ForIn(Pattern, Exp),
    While(Exp),
}

#[derive(Debug)]
pub struct ModuleExp {
    pub kind: ModuleKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ModuleKind {
    Path(Path),
    Import(String),
    Structure(Vec<Dec>),
    Ascribe(Rc<ModuleExp>, Rc<SignatureExp>),
    Lambda(Ident, Rc<SignatureExp>, Rc<ModuleExp>),
    Apply(Rc<ModuleExp>, Rc<ModuleExp>),
}

/// A module type.
#[derive(Debug)]
pub struct SignatureExp {
    pub kind: SignatureKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum SignatureKind {
    Path(Path),
    Specs(Vec<Spec>),
    With(Rc<SignatureExp>, Path, Vec<TypeParam>, TypeExp),
    Arrow(Option<Ident>, Rc<SignatureExp>, Rc<SignatureExp>),
}

#[derive(Debug)]
pub enum Spec {
    Value(Ident, Vec<TypeParam>, TypeExp),
    Type(TypeBinding, Option<TypeExp>),
    Module(Ident, Rc<SignatureExp>),
    Include(Rc<SignatureExp>),
}
