//! Makes two types equal, by solving their unsolved parts.

use std::rc::Rc;

use kenaz_base::Span;
use kenaz_syntax::ast::{Lifting, Name};

use super::substitute::Mentions;
use super::{
    Arg, Arrow, Demands, Horizon, Outline, Prims, SizeMeta, Tables, Ty, TypeMeta, Unique, VarKind,
    position_of,
};
use crate::term::{Kind, Term, size_variable};
use crate::typed::VarId;

/// Why two types cannot be made equal. Where there are two parts, the expected one is first.
pub enum Mismatch {
    Types(Ty, Ty),
    Sizes(Term, Term),
    /// A type or size would have to contain itself.
    Circular,
    /// A type or size from before this variable's binding would have to mention it.
    Scope(VarId),
    /// This part of a type is more lifted than is allowed.
    Lifted(Ty),
    NoEquality(Ty),
    /// The size of a function's result would differ between calls.
    VaryingSize,
    ExistentialParam,
    Consumes,
    NotUnique,
}

type Unified = Result<(), Mismatch>;

struct Unifier<'a> {
    tables: &'a mut Tables,
    span: Span,
    /// The parameters and existential sizes of the function types that have been entered.
    bound: Vec<VarId>,
    /// Sizes from here on were made for this unification, and may be solved with `bound` ones.
    own_sizes: SizeMeta,
    /// If set, sizes may differ, and only those with this horizon or a later one are solved.
    lenient: Option<Horizon>,
}

impl Tables {
    fn unifier(&mut self, span: Span, lenient: Option<Horizon>) -> Unifier<'_> {
        let own_sizes = self.size_metas.next_key();
        Unifier { tables: self, span, bound: Vec::new(), own_sizes, lenient }
    }

    pub fn unify(&mut self, expected: &Ty, found: &Ty, span: Span) -> Unified {
        self.unifier(span, None).types(expected, found)
    }

    /// Lets sizes differ, and leaves alone those that are visible from before `since`.
    pub fn unify_outlines(
        &mut self,
        expected: &Ty,
        found: &Ty,
        since: Horizon,
        span: Span,
    ) -> Unified {
        self.unifier(span, Some(since)).types(expected, found)
    }

    pub fn unify_sizes(&mut self, expected: &Term, found: &Term) -> Unified {
        self.unifier(found.span, None).sizes(expected, found)
    }

    /// Requires every part of a type, including those inferred later, to meet the demands.
    pub fn demand(&mut self, ty: &Ty, demands: Demands) -> Unified {
        if demands.lifting == Lifting::Functions && !demands.equality {
            return Ok(());
        }
        let ty = self.resolve(ty);
        if demands.equality && matches!(ty, Ty::Arrow(_) | Ty::Param(_) | Ty::Abstract(..)) {
            return Err(Mismatch::NoEquality(ty));
        }
        if self.own_lifting(&ty) > demands.lifting {
            return Err(Mismatch::Lifted(ty));
        }
        if let Ty::Meta(meta) = ty {
            let own = &mut self.type_metas[meta].demands;
            own.lifting = own.lifting.min(demands.lifting);
            own.equality |= demands.equality;
        }
        ty.inner_types().try_for_each(|inner| self.demand(inner, demands))
    }

    /// Moves what is mentioned to where `horizon` can see it.
    fn hoist(&mut self, mentions: &Mentions, horizon: Horizon) -> Unified {
        let scoped =
            |var: VarId| matches!(self.vars[var].kind, VarKind::Named | VarKind::TypeParam(..));
        if let Some(&var) = mentions.vars.iter().find(|&&var| var >= horizon && scoped(var)) {
            return Err(Mismatch::Scope(var));
        }
        for &meta in &mentions.types {
            self.type_metas[meta].horizon = self.type_metas[meta].horizon.min(horizon);
        }
        for &meta in &mentions.sizes {
            self.size_metas[meta].horizon = self.size_metas[meta].horizon.min(horizon);
        }
        Ok(())
    }
}

fn same_names<T>(a: &[(Name, T)], b: &[(Name, T)]) -> bool {
    a.iter().map(|(name, _)| name).eq(b.iter().map(|(name, _)| name))
}

impl Unifier<'_> {
    fn types(&mut self, expected: &Ty, found: &Ty) -> Unified {
        let (expected, found) = (self.tables.resolve(expected), self.tables.resolve(found));
        match (&expected, &found) {
            (Ty::Meta(a), Ty::Meta(b)) => self.merge(*a, *b),
            (Ty::Exists(..), _) | (_, Ty::Exists(..)) => Err(Mismatch::ExistentialParam),
            (Ty::Meta(meta), _) => self.solve(*meta, &found, false),
            (_, Ty::Meta(meta)) => self.solve(*meta, &expected, true),
            (Ty::Prim(a), Ty::Prim(b)) if a == b => Ok(()),
            (Ty::Param(a), Ty::Param(b)) if a == b => Ok(()),
            (Ty::Array(a_size, a_row), Ty::Array(b_size, b_row)) => {
                self.types(a_row, b_row)?;
                self.sizes(a_size, b_size)
            }
            (Ty::Record(a), Ty::Record(b)) if same_names(a, b) => {
                a.iter().zip(b.iter()).try_for_each(|(a, b)| self.types(&a.1, &b.1))
            }
            (Ty::Sum(a), Ty::Sum(b))
                if same_names(a, b)
                    && a.iter().zip(b.iter()).all(|(a, b)| a.1.len() == b.1.len()) =>
            {
                a.iter().zip(b.iter()).try_for_each(|(a, b)| self.lists(&a.1, &b.1))
            }
            (Ty::Abstract(a, a_args), Ty::Abstract(b, b_args)) if a == b => {
                a_args.iter().zip(b_args.iter()).try_for_each(|pair| match pair {
                    (Arg::Type(a), Arg::Type(b)) => self.types(a, b),
                    (Arg::Size(a), Arg::Size(b)) => self.sizes(a, b),
                    _ => Ok(()),
                })
            }
            (Ty::Arrow(a), Ty::Arrow(b)) => self.arrows(a, b),
            _ => Err(Mismatch::Types(expected, found)),
        }
    }

    fn lists(&mut self, expected: &[Ty], found: &[Ty]) -> Unified {
        expected.iter().zip(found).try_for_each(|(a, b)| self.types(a, b))
    }

    fn arrows(&mut self, expected: &Arrow, found: &Arrow) -> Unified {
        self.types(&found.param, &expected.param).map_err(Mismatch::flipped)?;
        let depth = self.bound.len();
        self.bound.extend(expected.binder.or(found.binder));
        let result = match (expected.binder, found.binder) {
            (Some(ours), Some(theirs)) => {
                let ours = crate::term::variable(ours, expected.param.clone(), self.span);
                self.tables.with_size(&found.result, theirs, ours)
            }
            _ => found.result.clone(),
        };
        self.results(&expected.result, &result)?;
        self.bound.truncate(depth);
        if found.consumes && !expected.consumes {
            return Err(Mismatch::Consumes);
        }
        // As in Futhark, one `*` anywhere in the result is enough.
        let keeps_promise =
            found.unique.any() || !self.marks_storage(&expected.result, &expected.unique);
        if keeps_promise { Ok(()) } else { Err(Mismatch::NotUnique) }
    }

    /// Whether `unique` marks a part of `ty` that is not a scalar.
    fn marks_storage(&self, ty: &Ty, unique: &Unique) -> bool {
        unique.any()
            && match self.tables.resolve(ty) {
                Ty::Prim(_) => false,
                Ty::Record(fields) => fields
                    .iter()
                    .enumerate()
                    .any(|(at, (_, ty))| self.marks_storage(ty, unique.field(at))),
                sum @ Ty::Sum(_) => sum.inner_types().any(|ty| self.marks_storage(ty, unique)),
                _ => true,
            }
    }

    /// An existential size in the expected result accepts any size.
    fn results(&mut self, expected: &Ty, found: &Ty) -> Unified {
        if let Ty::Meta(meta) = self.tables.resolve(found)
            && self.tables.type_metas[meta].demands.lifting > Lifting::Unlifted
            && matches!(self.tables.type_metas[meta].outline, Outline::Any)
            && self.tables.has_existential(expected)
        {
            return self.solve(meta, &self.tables.resolve(expected), true);
        }
        let mut loose = Vec::new();
        let found = self.tables.open(found, self.span, &mut self.bound);
        let expected = self.tables.open(expected, self.span, &mut loose);
        let expected = self.tables.loosen(&expected, &loose, self.span);
        self.types(&expected, &found)
    }

    fn solve(&mut self, meta: TypeMeta, ty: &Ty, meta_is_found: bool) -> Unified {
        let orient = |error: Mismatch| if meta_is_found { error.flipped() } else { error };
        if self.lenient.is_some()
            && matches!(self.tables.type_metas[meta].outline, Outline::Constructors(_))
        {
            // The payloads that are known keep their own sizes.
            let own = self.tables.with_fresh_shape(ty, self.span);
            self.exactly(&[Ty::Meta(meta)], std::slice::from_ref(&own)).map_err(orient)?;
            return self.types(&own, ty);
        }
        self.fit_outline(meta, ty).map_err(orient)?;
        let (horizon, demands) =
            (self.tables.type_metas[meta].horizon, self.tables.type_metas[meta].demands);
        let mut solution = if self.tables.ignores_sizes {
            self.tables.with_fresh_shape(ty, self.span)
        } else {
            ty.clone()
        };
        let mut mentions = self.tables.mentions(&solution);
        if mentions.types.contains(&meta) {
            return Err(Mismatch::Circular);
        }
        if mentions.vars.iter().any(|var| self.bound.contains(var)) {
            self.tables.demand(ty, demands)?;
            if demands.lifting == Lifting::Unlifted {
                return Err(Mismatch::VaryingSize);
            }
            let closed = self.tables.close(ty, |var| self.bound.contains(&var));
            solution = closed.map_err(|_| Mismatch::ExistentialParam)?;
            mentions = self.tables.mentions(&solution);
        }
        self.tables.hoist(&mentions, horizon)?;
        self.tables.demand(&solution, demands)?;
        self.tables.type_metas[meta].solution = Some(solution);
        Ok(())
    }

    fn fit_outline(&mut self, meta: TypeMeta, ty: &Ty) -> Unified {
        let mismatch = || Mismatch::Types(Ty::Meta(meta), ty.clone());
        match (self.tables.type_metas[meta].outline.clone(), ty) {
            (Outline::Any, _) => Ok(()),
            (Outline::OneOf(prims), Ty::Prim(prim)) if prims.contains(*prim) => Ok(()),
            (Outline::Fields(known), Ty::Record(fields)) => {
                known.iter().try_for_each(|(name, part)| {
                    let position = position_of(fields, name).ok_or_else(mismatch)?;
                    self.exactly(part, std::slice::from_ref(&fields[position].1))
                })
            }
            (Outline::Constructors(known), Ty::Sum(all)) => {
                known.iter().try_for_each(|(name, parts)| {
                    let payload = position_of(all, name).map(|position| &all[position].1);
                    self.exactly(
                        parts,
                        payload.filter(|it| it.len() == parts.len()).ok_or_else(mismatch)?,
                    )
                })
            }
            _ => Err(mismatch()),
        }
    }

    /// The parts of an outline are replaced, not joined, so their sizes may never differ.
    fn exactly(&mut self, expected: &[Ty], found: &[Ty]) -> Unified {
        let lenient = self.lenient.take();
        let result = self.lists(expected, found);
        self.lenient = lenient;
        result
    }

    fn merge(&mut self, expected: TypeMeta, found: TypeMeta) -> Unified {
        if expected == found {
            return Ok(());
        }
        let (kept, dropped) = (expected.min(found), expected.max(found));
        let contains = |outer, inner| self.tables.mentions(&Ty::Meta(outer)).types.contains(&inner);
        if contains(kept, dropped) || contains(dropped, kept) {
            return Err(Mismatch::Circular);
        }
        let outline = self.merge_outlines(expected, found)?;
        let metas = &mut self.tables.type_metas;
        let (horizon, demands) =
            (metas[kept].horizon.min(metas[dropped].horizon), metas[dropped].demands);
        metas[kept].outline = outline;
        metas[dropped].solution = Some(Ty::Meta(kept));
        self.tables.demand(&Ty::Meta(kept), demands)?;
        self.tables.hoist(&self.tables.mentions(&Ty::Meta(kept)), horizon)
    }

    fn merge_outlines(&mut self, expected: TypeMeta, found: TypeMeta) -> Result<Outline, Mismatch> {
        let mismatch = || Mismatch::Types(Ty::Meta(expected), Ty::Meta(found));
        let outline = |meta| self.tables.type_metas[meta].outline.clone();
        let (make, mut known, more): (fn(_) -> _, _, _) = match (outline(expected), outline(found))
        {
            (Outline::Any, other) | (other, Outline::Any) => return Ok(other),
            (Outline::OneOf(a), Outline::OneOf(b)) if a.0 & b.0 != 0 => {
                return Ok(Outline::OneOf(Prims(a.0 & b.0)));
            }
            (Outline::Fields(a), Outline::Fields(b)) => (Outline::Fields, a, b),
            (Outline::Constructors(a), Outline::Constructors(b)) => (Outline::Constructors, a, b),
            _ => return Err(mismatch()),
        };
        for (name, parts) in more {
            match known.iter().find(|(other, _)| *other == name) {
                Some((_, same)) if same.len() == parts.len() => self.exactly(same, &parts)?,
                Some(_) => return Err(mismatch()),
                None => known.push((name, parts)),
            }
        }
        Ok(make(known))
    }

    fn sizes(&mut self, expected: &Term, found: &Term) -> Unified {
        if self.tables.ignores_sizes {
            return Ok(());
        }
        let expected = self.tables.resolve_size(expected).clone();
        let found = self.tables.resolve_size(found).clone();
        match self.equate(&expected, &found) {
            _ if self.lenient.is_some() => Ok(()),
            Err(Mismatch::Sizes(..)) => Err(Mismatch::Sizes(expected, found)),
            other => other,
        }
    }

    fn equate(&mut self, expected: &Term, found: &Term) -> Unified {
        let solvable = |size: &Term| match size.kind {
            Kind::Meta(meta) if self.lenient <= Some(self.tables.size_metas[meta].horizon) => {
                Some(meta)
            }
            _ => None,
        };
        match (solvable(expected), solvable(found)) {
            (Some(a), Some(b)) if a == b => Ok(()),
            (Some(a), Some(b)) if a < b => self.solve_size(b, expected),
            (Some(meta), _) => self.solve_size(meta, found),
            (_, Some(meta)) => self.solve_size(meta, expected),
            _ if Rc::ptr_eq(expected, found) || self.lenient.is_some() => Ok(()),
            _ if self.same_head(expected, found) => expected
                .children
                .iter()
                .zip(&found.children)
                .try_for_each(|(a, b)| self.sizes(a, b)),
            _ => Err(Mismatch::Sizes(expected.clone(), found.clone())),
        }
    }

    fn same_head(&self, a: &Term, b: &Term) -> bool {
        let head = |size| {
            let mut key = String::new();
            self.tables.write_head(size, &mut key);
            key
        };
        a.children.len() == b.children.len() && head(a) == head(b)
    }

    fn solve_size(&mut self, meta: SizeMeta, size: &Term) -> Unified {
        let mentions = self.tables.size_mentions(size);
        if mentions.sizes.contains(&meta) {
            return Err(Mismatch::Circular);
        }
        if meta < self.own_sizes && mentions.vars.iter().any(|var| self.bound.contains(var)) {
            return Err(Mismatch::VaryingSize);
        }
        self.tables.hoist(&mentions, self.tables.size_metas[meta].horizon)?;
        self.tables.size_metas[meta].solution = Some(size.clone());
        Ok(())
    }
}

impl Tables {
    /// Turns an unsolved size into a new size parameter, or a size that a loop varies.
    pub fn solve_with_variable(&mut self, meta: SizeMeta, kind: VarKind, span: Span) -> VarId {
        let var = self.new_var("size", span, kind);
        self.size_metas[meta].solution = Some(size_variable(var, span));
        var
    }
}

impl Mismatch {
    fn flipped(self) -> Mismatch {
        match self {
            Mismatch::Types(a, b) => Mismatch::Types(b, a),
            Mismatch::Sizes(a, b) => Mismatch::Sizes(b, a),
            other => other,
        }
    }
}
