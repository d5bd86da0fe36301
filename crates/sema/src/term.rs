//! Expressions while they are checked: names are resolved, and types may still be unsolved.
//!
//! A size is a term too, so that one set of traversals serves both.

use std::rc::Rc;

use kenaz_base::{PrimType, Span};
use kenaz_syntax::ast::{Attr, Literal, Name, RangeKind};

use crate::typed::{Coercion, VarId};
use crate::types::{Arg, SizeMeta, Ty, Unique};

pub type Term = Rc<Node>;

pub struct Node {
    pub kind: Kind,
    pub children: Vec<Term>,
    /// Substitution leaves this alone, so inside a size only its outline can be trusted.
    pub ty: Ty,
    pub span: Span,
}

/// Each comment lists the children.
#[derive(Clone)]
pub enum Kind {
    Var(VarId, Vec<Arg>),
    Meta(SizeMeta),
    Literal(Literal),
    String(Rc<str>),
    Hole,
    /// The fields, as they were written.
    Record(Vec<Name>),
    /// The record.
    Project(Name),
    /// The record and the new value.
    UpdateField(Name),
    /// The rows.
    Array,
    /// The payload.
    Construct(Name),
    /// The start, perhaps the second element, and the end.
    Range(RangeKind),
    /// The array, then the parts of the indices.
    Index(Vec<IndexForm>),
    /// The parts of the indices, the new value, and the array.
    Update(Vec<IndexForm>),
    /// The operand.
    Negate,
    /// The operand.
    Not,
    /// The function and its arguments. An infix operator evaluates its left operand first.
    Apply {
        infix: bool,
    },
    Lambda(Rc<Function>),
    /// A value for each pattern, then the body.
    Block(Rc<[Pat]>),
    /// The condition and the branches.
    If,
    /// The scrutinee, then a body for each pattern.
    Match(Rc<[Pat]>),
    /// The initial value; the bound, array or condition; and the body.
    Loop(Rc<Loop>),
    /// The value.
    Coerce(Coercion),
    /// The condition, whose text is at the span, and the body.
    Assert(Span),
    /// The body.
    Attributed(Attr),
    /// A value, which the variable names from here on, since no size can spell it.
    Named(VarId),
    /// A value, from whose shape these sizes of this node's type are read.
    Unpack(Vec<VarId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexForm {
    At,
    /// Which of the start, end and stride are there.
    Slice([bool; 3]),
}

pub struct Function {
    pub statics: Vec<VarId>,
    pub params: Vec<Pat>,
    /// What the result's annotation, if there is one, promises.
    pub declared: Option<Unique>,
    pub body: Term,
}

pub struct Loop {
    pub pattern: Pat,
    /// The sizes in the pattern's type that may change between iterations.
    pub varying: Vec<VarId>,
    pub form: LoopForm,
}

pub enum LoopForm {
    For(VarId),
    ForIn(Pat),
    While,
}

pub struct Pat {
    pub kind: PatKind,
    pub ty: Ty,
    pub span: Span,
}

pub enum PatKind {
    Wildcard,
    Var(VarId),
    Literal(Literal),
    /// In the order of the type's fields.
    Record(Vec<Pat>),
    Constructor(Name, Vec<Pat>),
    Ascribed(Box<Pat>, Unique),
}

pub fn term(kind: Kind, children: Vec<Term>, ty: Ty, span: Span) -> Term {
    Rc::new(Node { kind, children, ty, span })
}

pub fn variable(var: VarId, ty: Ty, span: Span) -> Term {
    term(Kind::Var(var, Vec::new()), Vec::new(), ty, span)
}

pub fn size_variable(var: VarId, span: Span) -> Term {
    variable(var, Ty::SIZE, span)
}

pub fn size_constant(value: usize, span: Span) -> Term {
    let literal = Literal::Int(value as i128, Some(PrimType::I64));
    term(Kind::Literal(literal), Vec::new(), Ty::SIZE, span)
}

/// `body`, after the bindings.
pub fn block(bindings: Vec<(Pat, Term)>, body: Term, ty: Ty, span: Span) -> Term {
    let (patterns, mut children): (Vec<Pat>, Vec<Term>) = bindings.into_iter().unzip();
    children.push(body);
    term(Kind::Block(patterns.into()), children, ty, span)
}

impl Node {
    pub fn as_var(&self) -> Option<VarId> {
        if let Kind::Var(var, _) = self.kind { Some(var) } else { None }
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Kind::Literal(Literal::Int(value, _)) = self.kind { Some(value) } else { None }
    }

    /// Whether it costs nothing to evaluate it again, or at another time.
    pub fn is_atomic(&self) -> bool {
        matches!(self.kind, Kind::Var(..) | Kind::Literal(_))
    }
}

impl Pat {
    pub fn var(var: VarId, ty: Ty, span: Span) -> Pat {
        Pat { kind: PatKind::Var(var), ty, span }
    }

    pub fn ignored(span: Span) -> Pat {
        Pat { kind: PatKind::Wildcard, ty: Ty::unit(), span }
    }

    /// The same pattern, with a `*` if `consumes`.
    pub fn consuming(self, consumes: bool) -> Pat {
        let (ty, span) = (self.ty.clone(), self.span);
        if consumes {
            Pat { kind: PatKind::Ascribed(self.into(), Unique::Yes), ty, span }
        } else {
            self
        }
    }

    /// The variable that names the whole value.
    pub fn name(&self) -> Option<VarId> {
        match &self.kind {
            PatKind::Var(var) => Some(*var),
            PatKind::Ascribed(inner, _) => inner.name(),
            _ => None,
        }
    }

    pub fn parts(&self) -> &[Pat] {
        match &self.kind {
            PatKind::Record(parts) | PatKind::Constructor(_, parts) => parts,
            PatKind::Ascribed(inner, _) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    /// Whether there is a `*` anywhere in it.
    pub fn consumes(&self) -> bool {
        matches!(&self.kind, PatKind::Ascribed(_, unique) if unique.any())
            || self.parts().iter().any(Pat::consumes)
    }
}
