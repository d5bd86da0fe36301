//! Opens existential types, and closes types over sizes that go out of scope.

use std::rc::Rc;

use kenaz_base::Span;
use rustc_hash::FxHashSet;

use super::{Arg, Arrow, Substitution, Tables, Ty};
use crate::term::{Term, size_variable, term};
use crate::typed::VarId;

impl Tables {
    /// Gives a new variable to each existential size outside any arrow, and adds it to `opened`.
    pub fn open(&mut self, ty: &Ty, span: Span, opened: &mut Vec<VarId>) -> Ty {
        if !self.has_existential(ty) {
            return ty.clone();
        }
        match self.resolve(ty) {
            Ty::Exists(sizes, inner) => {
                let mut renaming = Substitution::default();
                for &size in sizes.iter() {
                    let var = self.unknown_size(span, "it is a size of this result");
                    opened.push(var);
                    renaming.insert(size, Arg::Size(size_variable(var, span)));
                }
                self.open(&self.substitute(&inner, &renaming), span, opened)
            }
            other => other.map_inner(
                &mut (self, opened),
                |(tables, opened), inner| tables.open(inner, span, opened),
                |_, size| size.clone(),
            ),
        }
    }

    pub fn has_existential(&self, ty: &Ty) -> bool {
        match self.resolve(ty) {
            Ty::Exists(..) => true,
            Ty::Arrow(_) => false,
            other => other.inner_types().any(|inner| self.has_existential(inner)),
        }
    }

    /// As `open`, for the parameters of the functions in a type. These are existential only where
    /// an abstract type has turned out to hide a size.
    pub fn open_params(&mut self, ty: &Ty, span: Span, opened: &mut Vec<VarId>) -> Ty {
        if !self.has_existential_param(ty) {
            return ty.clone();
        }
        let ty = match self.resolve(ty) {
            Ty::Arrow(arrow) => {
                let param = self.open(&arrow.param, span, opened);
                Ty::Arrow(Rc::new(Arrow { param, ..Arrow::clone(&arrow) }))
            }
            other => other,
        };
        ty.map_inner(
            &mut (self, opened),
            |(tables, opened), inner| tables.open_params(inner, span, opened),
            |_, size| size.clone(),
        )
    }

    pub fn has_existential_param(&self, ty: &Ty) -> bool {
        let ty = self.resolve(ty);
        matches!(&ty, Ty::Arrow(arrow) if self.has_existential(&arrow.param))
            || ty.inner_types().any(|inner| self.has_existential_param(inner))
    }

    /// Makes every size that mentions a departing variable existential. Fails with the variable if
    /// it is in a function's parameter and in no array, since no caller could then know it.
    pub fn close(&mut self, ty: &Ty, departs: impl Fn(VarId) -> bool) -> Result<Ty, VarId> {
        let free = self.mentions(ty).vars.into_iter();
        let departing: FxHashSet<VarId> =
            free.filter(|&var| !self.is_global(var) && departs(var)).collect();
        if departing.is_empty() { Ok(ty.clone()) } else { self.close_over(ty, &departing) }
    }

    fn close_over(&mut self, ty: &Ty, departing: &FxHashSet<VarId>) -> Result<Ty, VarId> {
        let (mut ty, mut sizes) = (ty.clone(), Vec::new());
        // The shortest goes first, so that `([k]a, [n - k]a)` keeps the relation of its sizes.
        while let Some(size) = self.shortest_size(&ty, departing) {
            let var = self.unknown_size(size.span, "it depends on this");
            sizes.push(var);
            ty = self.replace_size(&ty, &self.size_key(&size), &size_variable(var, size.span));
        }
        let mut failure = None;
        let ty = self.close_results(&ty, departing, &mut failure);
        failure.map_or(Ok(Ty::exists(sizes, ty)), Err)
    }

    fn close_results(
        &mut self,
        ty: &Ty,
        departing: &FxHashSet<VarId>,
        failure: &mut Option<VarId>,
    ) -> Ty {
        let resolved = self.resolve(ty);
        let Ty::Arrow(arrow) = &resolved else {
            return resolved.map_inner(
                &mut (self, failure),
                |(tables, failure), inner| tables.close_results(inner, departing, failure),
                |_, size| size.clone(),
            );
        };
        let in_param =
            self.mentions(&arrow.param).vars.into_iter().find(|var| departing.contains(var));
        match in_param.map_or_else(|| self.close_over(&arrow.result, departing), Err) {
            Ok(result) => Ty::Arrow(Rc::new(Arrow { result, ..Arrow::clone(arrow) })),
            Err(var) => {
                *failure = Some(var);
                resolved
            }
        }
    }

    fn shortest_size(&self, ty: &Ty, departing: &FxHashSet<VarId>) -> Option<Term> {
        let departs =
            |size: &Term| self.size_mentions(size).vars.iter().any(|var| departing.contains(var));
        self.shape_sizes(ty)
            .into_iter()
            .filter(departs)
            .min_by_key(|size| self.size_key(size).len())
    }

    fn replace_size(&self, ty: &Ty, key: &str, replacement: &Term) -> Ty {
        self.resolve(ty).map_inner(
            &mut (),
            |_, inner| self.replace_size(inner, key, replacement),
            |_, size| self.replace_in_size(size, key, replacement),
        )
    }

    fn replace_in_size(&self, size: &Term, key: &str, replacement: &Term) -> Term {
        let size = self.resolve_size(size);
        if self.size_key(size) == key {
            return replacement.clone();
        }
        let children =
            size.children.iter().map(|child| self.replace_in_size(child, key, replacement));
        term(size.kind.clone(), children.collect(), size.ty.clone(), size.span)
    }
}
