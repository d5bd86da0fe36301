//! Finds the variables that a type or size mentions, and replaces them.

use kenaz_base::Span;
use rustc_hash::FxHashMap;

use super::{Arg, Outline, Scheme, SizeMeta, Tables, Ty, TypeMeta, VarKind};
use crate::term::{Kind, Term, term};
use crate::typed::VarId;

pub type Substitution = FxHashMap<VarId, Arg>;

/// Free variables and unsolved parts, in order, and perhaps more than once.
#[derive(Default)]
pub struct Mentions {
    pub vars: Vec<VarId>,
    pub types: Vec<TypeMeta>,
    pub sizes: Vec<SizeMeta>,
}

impl Tables {
    pub fn mentions(&self, ty: &Ty) -> Mentions {
        let mut found = Mentions::default();
        self.gather(ty, &mut found);
        found
    }

    pub fn size_mentions(&self, size: &Term) -> Mentions {
        let mut found = Mentions::default();
        self.gather_size(size, &mut found);
        found
    }

    fn gather(&self, ty: &Ty, found: &mut Mentions) {
        let ty = self.resolve(ty);
        let first = found.vars.len();
        ty.inner_sizes().for_each(|size| self.gather_size(size, found));
        ty.inner_types().for_each(|inner| self.gather(inner, found));
        let bound = match &ty {
            Ty::Param(var) => return found.vars.push(*var),
            Ty::Meta(meta) => return self.gather_meta(*meta, found),
            Ty::Arrow(arrow) => arrow.binder.as_slice(),
            Ty::Exists(sizes, _) => sizes,
            _ => return,
        };
        let inner = found.vars.split_off(first);
        found.vars.extend(inner.into_iter().filter(|var| !bound.contains(var)));
    }

    fn gather_meta(&self, meta: TypeMeta, found: &mut Mentions) {
        found.types.push(meta);
        if let Outline::Fields(known) | Outline::Constructors(known) =
            &self.type_metas[meta].outline
        {
            known.iter().flat_map(|(_, parts)| parts).for_each(|part| self.gather(part, found));
        }
    }

    fn gather_size(&self, size: &Term, found: &mut Mentions) {
        let size = self.resolve_size(size);
        match &size.kind {
            Kind::Meta(meta) => found.sizes.push(*meta),
            Kind::Var(var, args) => {
                found.vars.push(*var);
                for arg in args {
                    match arg {
                        Arg::Type(ty) => self.gather(ty, found),
                        Arg::Size(size) => self.gather_size(size, found),
                    }
                }
            }
            _ => size.children.iter().for_each(|child| self.gather_size(child, found)),
        }
    }

    pub fn substitute(&self, ty: &Ty, substitution: &Substitution) -> Ty {
        if substitution.is_empty() {
            return ty.clone();
        }
        // Abstract types stay folded: one may be transparent only for the moment.
        match ty {
            Ty::Param(var) => match substitution.get(var) {
                Some(Arg::Type(replacement)) => replacement.clone(),
                _ => ty.clone(),
            },
            Ty::Meta(meta) => match &self.type_metas[*meta].solution {
                Some(solution) => self.substitute(solution, substitution),
                None => ty.clone(),
            },
            _ => ty.map_inner(
                &mut (),
                |_, inner| self.substitute(inner, substitution),
                |_, size| self.substitute_size(size, substitution),
            ),
        }
    }

    pub fn substitute_size(&self, size: &Term, substitution: &Substitution) -> Term {
        let size = self.resolve_size(size);
        let kind = match &size.kind {
            Kind::Var(var, args) => match substitution.get(var) {
                Some(Arg::Size(replacement)) => return replacement.clone(),
                _ if args.is_empty() => return size.clone(),
                _ => {
                    let args = args.iter().map(|arg| self.substitute_arg(arg, substitution));
                    Kind::Var(*var, args.collect())
                }
            },
            _ if size.children.is_empty() => return size.clone(),
            other => other.clone(),
        };
        let children = size.children.iter().map(|child| self.substitute_size(child, substitution));
        term(kind, children.collect(), size.ty.clone(), size.span)
    }

    fn substitute_arg(&self, arg: &Arg, substitution: &Substitution) -> Arg {
        match arg {
            Arg::Type(ty) => Arg::Type(self.substitute(ty, substitution)),
            Arg::Size(size) => Arg::Size(self.substitute_size(size, substitution)),
        }
    }

    /// Replaces one variable in the sizes of a type.
    pub fn with_size(&self, ty: &Ty, var: VarId, size: Term) -> Ty {
        self.substitute(ty, &Substitution::from_iter([(var, Arg::Size(size))]))
    }

    /// Replaces variables by sizes that are yet to be inferred.
    pub fn loosen(&mut self, ty: &Ty, sizes: &[VarId], span: Span) -> Ty {
        let substitution =
            sizes.iter().map(|&var| (var, Arg::Size(self.fresh_size(span)))).collect();
        self.substitute(ty, &substitution)
    }

    /// The type of one use of a name, and the arguments for its parameters.
    pub fn instantiate(&mut self, scheme: &Scheme, span: Span) -> (Ty, Vec<Arg>) {
        let args: Vec<Arg> =
            scheme.params.iter().map(|&param| self.fresh_arg(param, span)).collect();
        let substitution = scheme.params.iter().copied().zip(args.iter().cloned()).collect();
        (self.substitute(&scheme.ty, &substitution), args)
    }

    fn fresh_arg(&mut self, param: VarId, span: Span) -> Arg {
        match self.vars[param].kind {
            VarKind::TypeParam(demands, prims) => {
                let outline = prims.map_or(Outline::Any, Outline::OneOf);
                Arg::Type(self.outlined_type(outline, demands, span))
            }
            _ => Arg::Size(self.fresh_size(span)),
        }
    }
}
