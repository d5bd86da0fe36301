//! Types while they are inferred, and the tables of everything that a type can refer to.

mod existential;
mod limits;
mod print;
mod size;
mod substitute;
mod unify;

use std::cmp::Ordering;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use kenaz_base::{PrimType, Span};
use kenaz_syntax::ast::{Lifting, Name};
use smallvec::{SmallVec, smallvec};

use crate::builtin::Builtin;
use crate::term::{Kind, Term, term};
use crate::typed::{DefId, VarId};

pub use print::record_text;
pub use substitute::Substitution;
pub use unify::Mismatch;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeMeta(u32);
entity_impl!(TypeMeta);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SizeMeta(u32);
entity_impl!(SizeMeta);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AbstractId(u32);
entity_impl!(AbstractId);

/// Fields and constructors are sorted as in the typed program.
#[derive(Clone)]
pub enum Ty {
    Prim(PrimType),
    Array(Term, Rc<Ty>),
    Record(Rc<[(Name, Ty)]>),
    Sum(Rc<[(Name, Vec<Ty>)]>),
    Arrow(Rc<Arrow>),
    Param(VarId),
    Abstract(AbstractId, Rc<[Arg]>),
    /// Each variable is the whole size of some array in the type, outside any arrow.
    Exists(Rc<[VarId]>, Rc<Ty>),
    /// Yet to be inferred.
    Meta(TypeMeta),
}

#[derive(Clone)]
pub struct Arrow {
    /// The parameter's name, if the result's sizes mention it.
    pub binder: Option<VarId>,
    pub consumes: bool,
    pub param: Ty,
    pub result: Ty,
    pub unique: Unique,
}

#[derive(Clone)]
pub enum Arg {
    Type(Ty),
    Size(Term),
}

/// Where a type has a `*`.
#[derive(Clone, Default)]
pub enum Unique {
    #[default]
    No,
    Yes,
    Fields(Rc<[Unique]>),
}

impl Unique {
    pub fn any(&self) -> bool {
        match self {
            Unique::Fields(fields) => fields.iter().any(Unique::any),
            whole => matches!(whole, Unique::Yes),
        }
    }

    pub fn field(&self, position: usize) -> &Unique {
        if let Unique::Fields(fields) = self { &fields[position] } else { self }
    }
}

/// The type of a name, with its type and size parameters.
pub struct Scheme {
    pub params: Vec<VarId>,
    pub ty: Ty,
}

/// What the name of a type stands for.
pub struct TypeDef {
    pub params: Vec<VarId>,
    pub lifting: Lifting,
    pub ty: Ty,
    pub unique: Unique,
    /// Set if the name was introduced by `type t`, with no definition, in a module type.
    pub declares: Option<AbstractId>,
    pub spelling: crate::spelling::Spelling,
}

pub struct AbstractType {
    pub name: String,
    pub lifting: Lifting,
    /// Absent until a module is matched against the module type that declares it.
    pub definition: Option<Rc<TypeDef>>,
    /// Whether the checker may look at the definition.
    pub transparent: bool,
}

/// A set of primitive types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Prims(u16);

impl Prims {
    pub fn such_that(test: impl Fn(PrimType) -> bool) -> Prims {
        Prims(PrimType::NAMED.into_iter().filter(|&ty| test(ty)).map(|ty| 1 << ty as u16).sum())
    }

    pub fn contains(self, ty: PrimType) -> bool {
        self.0 & 1 << ty as u16 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = PrimType> {
        PrimType::NAMED.into_iter().filter(move |&ty| self.contains(ty))
    }
}

/// What every part of a type must be like.
#[derive(Clone, Copy)]
pub struct Demands {
    pub lifting: Lifting,
    pub equality: bool,
}

impl From<Lifting> for Demands {
    fn from(lifting: Lifting) -> Demands {
        Demands { lifting, equality: false }
    }
}

/// What is known of an unsolved type.
#[derive(Clone)]
pub enum Outline {
    Any,
    OneOf(Prims),
    /// A record with at least these fields, each as a payload of one.
    Fields(Vec<(Name, Vec<Ty>)>),
    /// A sum with at least these constructors.
    Constructors(Vec<(Name, Vec<Ty>)>),
}

/// A point in the order in which variables are made. What is inferred for a type or size may not
/// mention a name that was bound after its horizon.
pub type Horizon = VarId;

pub struct TypeSlot {
    pub solution: Option<Ty>,
    pub horizon: Horizon,
    pub demands: Demands,
    pub outline: Outline,
    pub span: Span,
}

pub struct SizeSlot {
    pub solution: Option<Term>,
    pub horizon: Horizon,
    pub span: Span,
}

pub struct Var {
    pub name: Name,
    pub span: Span,
    pub kind: VarKind,
    /// Whether a pattern binds it and nothing has mentioned it yet.
    pub unused: bool,
}

#[derive(Clone, Copy)]
pub enum VarKind {
    /// A local value or size that is in scope.
    Named,
    /// A size that the program cannot name, and where it comes from.
    Unknown(&'static str),
    /// A type parameter. Only a built-in operator's is limited to some primitive types.
    TypeParam(Demands, Option<Prims>),
    Global(Global),
}

#[derive(Clone, Copy)]
pub enum Global {
    /// Only its type is known.
    Specified,
    Defined(DefId),
    Alias(VarId),
    Builtin(Builtin),
}

#[derive(Default)]
pub struct Tables {
    pub vars: PrimaryMap<VarId, Var>,
    pub type_metas: PrimaryMap<TypeMeta, TypeSlot>,
    pub size_metas: PrimaryMap<SizeMeta, SizeSlot>,
    pub abstracts: PrimaryMap<AbstractId, AbstractType>,
    /// Whether unification takes all sizes to be equal.
    pub ignores_sizes: bool,
}

impl Tables {
    pub fn new_var(&mut self, name: impl Into<Name>, span: Span, kind: VarKind) -> VarId {
        self.vars.push(Var { name: name.into(), span, kind, unused: false })
    }

    pub fn unknown_size(&mut self, span: Span, origin: &'static str) -> VarId {
        self.new_var("size", span, VarKind::Unknown(origin))
    }

    /// A horizon that is later than that of everything inferred so far.
    pub fn mark(&mut self, span: Span) -> Horizon {
        self.new_var("mark", span, VarKind::Named);
        self.vars.next_key()
    }

    pub fn outlined_type(&mut self, outline: Outline, demands: Demands, span: Span) -> Ty {
        let horizon = self.vars.next_key();
        Ty::Meta(self.type_metas.push(TypeSlot { solution: None, horizon, demands, outline, span }))
    }

    pub fn fresh_type(&mut self, lifting: Lifting, span: Span) -> Ty {
        self.outlined_type(Outline::Any, lifting.into(), span)
    }

    pub fn one_of(&mut self, test: fn(PrimType) -> bool, span: Span) -> Ty {
        self.outlined_type(Outline::OneOf(Prims::such_that(test)), Lifting::Unlifted.into(), span)
    }

    pub fn fresh_size(&mut self, span: Span) -> Term {
        let meta =
            self.size_metas.push(SizeSlot { solution: None, horizon: self.vars.next_key(), span });
        term(Kind::Meta(meta), Vec::new(), Ty::SIZE, span)
    }

    /// The variable that an alias stands for.
    pub fn canonical(&self, mut var: VarId) -> VarId {
        while let VarKind::Global(Global::Alias(target)) = self.vars[var].kind {
            var = target;
        }
        var
    }

    pub fn is_global(&self, var: VarId) -> bool {
        matches!(self.vars[var].kind, VarKind::Global(_))
    }

    /// `None` for a size parameter.
    pub fn param_lifting(&self, var: VarId) -> Option<Lifting> {
        match self.vars[var].kind {
            VarKind::TypeParam(demands, _) => Some(demands.lifting),
            _ => None,
        }
    }

    /// A type or size parameter, as an argument.
    pub fn param_as_arg(&self, var: VarId) -> Arg {
        match self.param_lifting(var) {
            Some(_) => Arg::Type(Ty::Param(var)),
            None => Arg::Size(crate::term::size_variable(var, self.vars[var].span)),
        }
    }

    /// Looks through solutions and transparent abstract types, at the outermost level.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.look_through(ty, |declared| declared.transparent)
    }

    /// As `resolve`, and also looks at what modules hide.
    pub fn reveal(&self, ty: &Ty) -> Ty {
        self.look_through(ty, |_| true)
    }

    fn look_through(&self, ty: &Ty, visible: impl Fn(&AbstractType) -> bool) -> Ty {
        let mut ty = ty;
        loop {
            let next = match ty {
                Ty::Meta(meta) => self.type_metas[*meta].solution.as_ref(),
                Ty::Abstract(id, args) if visible(&self.abstracts[*id]) => {
                    match &self.abstracts[*id].definition {
                        Some(def) if !args.is_empty() => {
                            return self.look_through(&self.expand(def, args), visible);
                        }
                        def => def.as_ref().map(|def| &def.ty),
                    }
                }
                _ => None,
            };
            match next {
                Some(next) => ty = next,
                None => return ty.clone(),
            }
        }
    }

    pub fn arrow(&self, ty: &Ty) -> Option<Rc<Arrow>> {
        if let Ty::Arrow(arrow) = self.resolve(ty) { Some(arrow) } else { None }
    }

    /// One for each parameter of a curried function.
    pub fn arrows(&self, ty: &Ty) -> impl Iterator<Item = Rc<Arrow>> + use<'_> {
        std::iter::successors(self.arrow(ty), |outer| self.arrow(&outer.result))
    }

    pub fn expand(&self, definition: &TypeDef, args: &[Arg]) -> Ty {
        let pairs = definition.params.iter().copied().zip(args.iter().cloned());
        self.substitute(&definition.ty, &pairs.collect())
    }

    /// The least lifting that a type parameter needs to stand for `ty`.
    pub fn lifting(&self, ty: &Ty) -> Lifting {
        let ty = self.resolve(ty);
        let own = self.own_lifting(&ty);
        ty.inner_types().map(|inner| self.lifting(inner)).fold(own, Lifting::max)
    }

    pub fn mentions_abstract(&self, ty: &Ty, id: AbstractId) -> bool {
        let ty = self.resolve(ty);
        matches!(ty, Ty::Abstract(other, _) if other == id)
            || ty.inner_types().any(|inner| self.mentions_abstract(inner, id))
    }

    /// Whether a size is part of a type that an abstract type in `ty` is applied to.
    pub fn in_type_argument(&self, ty: &Ty, size: VarId) -> bool {
        let ty = self.resolve(ty);
        ty.inner_types().any(|inner| match ty {
            Ty::Abstract(..) => self.witnesses(inner, size),
            _ => self.in_type_argument(inner, size),
        })
    }

    fn own_lifting(&self, ty: &Ty) -> Lifting {
        match ty {
            Ty::Arrow(_) => Lifting::Functions,
            Ty::Exists(..) => Lifting::Sizes,
            Ty::Param(var) => self.param_lifting(*var).unwrap_or(Lifting::Unlifted),
            Ty::Abstract(id, _) => self.abstracts[*id].lifting,
            _ => Lifting::Unlifted,
        }
    }
}

/// Numbered fields come first, in numerical order.
pub fn field_order(a: &str, b: &str) -> Ordering {
    let number = |name: &str| name.parse::<u64>().unwrap_or(u64::MAX);
    (number(a), a).cmp(&(number(b), b))
}

pub fn position_of<T>(members: &[(Name, T)], name: &str) -> Option<usize> {
    members.binary_search_by(|(member, _)| field_order(member, name)).ok()
}

pub fn is_tuple<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> bool {
    names.len() != 1 && names.enumerate().all(|(position, name)| name.parse() == Ok(position))
}

impl Ty {
    pub const SIZE: Ty = Ty::Prim(PrimType::I64);
    pub const BOOL: Ty = Ty::Prim(PrimType::Bool);

    pub fn unit() -> Ty {
        Ty::Record(Rc::new([]))
    }

    pub fn record(mut fields: Vec<(Name, Ty)>) -> Ty {
        fields.sort_by(|a, b| field_order(&a.0, &b.0));
        Ty::Record(fields.into())
    }

    /// A function that neither consumes nor promises anything.
    pub fn arrow(param: Ty, result: Ty) -> Ty {
        Ty::Arrow(Rc::new(Arrow {
            binder: None,
            consumes: false,
            param,
            result,
            unique: Unique::No,
        }))
    }

    pub fn exists(sizes: Vec<VarId>, ty: Ty) -> Ty {
        if sizes.is_empty() { ty } else { Ty::Exists(sizes.into(), ty.into()) }
    }

    /// The types directly inside this one.
    pub fn inner_types(&self) -> smallvec::IntoIter<[&Ty; 4]> {
        let types: SmallVec<_> = match self {
            Ty::Prim(_) | Ty::Param(_) | Ty::Meta(_) => SmallVec::new(),
            Ty::Array(_, inner) | Ty::Exists(_, inner) => smallvec![&**inner],
            Ty::Record(fields) => fields.iter().map(|(_, field)| field).collect(),
            Ty::Sum(constructors) => constructors.iter().flat_map(|(_, parts)| parts).collect(),
            Ty::Arrow(arrow) => smallvec![&arrow.param, &arrow.result],
            Ty::Abstract(_, args) => args.iter().filter_map(Arg::as_type).collect(),
        };
        types.into_iter()
    }

    /// The sizes directly inside this type.
    pub fn inner_sizes(&self) -> impl Iterator<Item = &Term> {
        let (own, args) = match self {
            Ty::Array(size, _) => (Some(size), &[][..]),
            Ty::Abstract(_, args) => (None, &args[..]),
            _ => (None, &[][..]),
        };
        own.into_iter().chain(args.iter().filter_map(Arg::as_size))
    }

    /// Replaces the types and sizes directly inside this one.
    pub fn map_inner<C>(
        &self,
        context: &mut C,
        on_type: impl Fn(&mut C, &Ty) -> Ty,
        on_size: impl Fn(&mut C, &Term) -> Term,
    ) -> Ty {
        match self {
            Ty::Prim(_) | Ty::Param(_) | Ty::Meta(_) => self.clone(),
            Ty::Array(size, row) => Ty::Array(on_size(context, size), on_type(context, row).into()),
            Ty::Exists(sizes, inner) => Ty::Exists(sizes.clone(), on_type(context, inner).into()),
            Ty::Record(fields) => Ty::Record(
                fields
                    .iter()
                    .map(|(name, field)| (name.clone(), on_type(context, field)))
                    .collect(),
            ),
            Ty::Sum(constructors) => {
                let mut payload =
                    |parts: &[Ty]| parts.iter().map(|ty| on_type(context, ty)).collect();
                Ty::Sum(
                    constructors.iter().map(|(name, all)| (name.clone(), payload(all))).collect(),
                )
            }
            Ty::Arrow(arrow) => Ty::Arrow(Rc::new(Arrow {
                param: on_type(context, &arrow.param),
                result: on_type(context, &arrow.result),
                unique: arrow.unique.clone(),
                ..**arrow
            })),
            Ty::Abstract(id, args) => {
                let arg = |arg: &Arg| match arg {
                    Arg::Type(ty) => Arg::Type(on_type(context, ty)),
                    Arg::Size(size) => Arg::Size(on_size(context, size)),
                };
                Ty::Abstract(*id, args.iter().map(arg).collect())
            }
        }
    }
}

impl Arg {
    fn as_type(&self) -> Option<&Ty> {
        if let Arg::Type(ty) = self { Some(ty) } else { None }
    }

    fn as_size(&self) -> Option<&Term> {
        if let Arg::Size(size) = self { Some(size) } else { None }
    }
}
