//! Infers array literals, ranges, indexing and slicing.

use kenaz_base::{Diagnostic, PrimType, Span};
use kenaz_syntax::ast::{Exp, Index, Lifting, RangeKind};

use super::unpacking;
use crate::checker::{Checked, Checker};
use crate::term::{IndexForm, Kind, Term, size_constant, size_variable, term, variable};
use crate::typed::{Coercion, VarId};
use crate::types::Ty;

/// Inferred indices: their forms, and the parts that those call for.
#[derive(Clone, Default)]
pub(super) struct Indices {
    pub forms: Vec<IndexForm>,
    pub parts: Vec<Term>,
}

fn size_operation(operator: VarId, left: Term, right: Term, span: Span) -> Term {
    let ty = Ty::arrow(Ty::SIZE, Ty::arrow(Ty::SIZE, Ty::SIZE));
    term(
        Kind::Apply { infix: true },
        vec![variable(operator, ty, span), left, right],
        Ty::SIZE,
        span,
    )
}

impl Checker<'_> {
    pub(super) fn array(&mut self, rows: &[Exp], span: Span) -> Checked<Term> {
        let mut rows = self.infer_all(rows)?;
        let row_type = match rows.first() {
            Some(first) => first.ty.clone(),
            None => self.tables.fresh_type(Lifting::Unlifted, span),
        };
        self.limit(&row_type, Lifting::Unlifted, span, "an array cannot have such elements")?;
        let first = rows.first().map_or(span, |first| first.span);
        for row in rows.iter_mut().skip(1) {
            let hidden = self.sizes_under_abstract_types(row);
            let ty = self.tables.loosen(&row.ty, &hidden, row.span);
            self.expect_or(&row_type, &ty, row.span, |_| {
                Diagnostic::error(row.span, "the elements of an array must have one type and shape")
                    .label(first, "the first element")
            })?;
            if !hidden.is_empty() {
                *row = term(Kind::Coerce(Coercion::Written), vec![row.clone()], ty, row.span);
            }
        }
        let ty = Ty::Array(size_constant(rows.len(), span), row_type.into());
        self.tables.limit_type(&ty, span)?;
        Ok(term(Kind::Array, rows, ty, span))
    }

    /// The existential sizes of a value that are in the type arguments of an abstract type. Such a
    /// type is fit for arrays by its declaration, so they are compared at run time.
    fn sizes_under_abstract_types(&self, value: &Term) -> Vec<VarId> {
        let Kind::Unpack(sizes) = &value.kind else { return Vec::new() };
        let is_hidden = |size: &VarId| self.tables.in_type_argument(&value.ty, *size);
        sizes.iter().copied().filter(is_hidden).collect()
    }

    pub(super) fn range(
        &mut self,
        start: &Exp,
        second: &Option<Box<Exp>>,
        end: &Exp,
        kind: RangeKind,
        span: Span,
    ) -> Checked<Term> {
        let element = self.tables.one_of(PrimType::is_signed, span);
        let message = "the parts of a range must have one signed integer type";
        let parts = [Some(start), second.as_deref(), Some(end)].into_iter().flatten();
        let mut parts: Vec<Term> =
            parts.map(|part| self.infer_as(part, &element, message)).collect::<Checked<_>>()?;
        let mut unknown = Vec::new();
        let length = self.range_length(&mut parts, kind, &element, span).unwrap_or_else(|| {
            unknown.push(self.tables.unknown_size(span, "it is the length of this range"));
            size_variable(unknown[0], span)
        });
        Ok(unpacking(
            unknown,
            term(Kind::Range(kind), parts, Ty::Array(length, element.into()), span),
        ))
    }

    fn range_length(
        &mut self,
        parts: &mut [Term],
        kind: RangeKind,
        element: &Ty,
        span: Span,
    ) -> Option<Term> {
        let (end, before) = parts.split_last_mut()?;
        let firsts: Vec<Option<i128>> = before.iter().map(|part| part.as_int()).collect();
        let is_end = matches!(
            (kind, &firsts[..]),
            (RangeKind::UpTo, [Some(0)] | [Some(0), Some(1)])
                | (RangeKind::Through, [Some(1), Some(2)])
        );
        // A size of another integer type is widened when it is evaluated.
        match self.tables.resolve(element) {
            Ty::Prim(PrimType::I64) | Ty::Meta(_) if is_end => return Some(self.size_of_part(end)),
            Ty::Prim(PrimType::I64) if before.len() == 1 && kind != RangeKind::DownTo => {}
            _ => return None,
        }
        let (start, end) = (self.size_of_part(&mut before[0]), self.size_of_part(end));
        let distance = size_operation(self.primitives.subtract, end, start, span);
        Some(match kind {
            RangeKind::UpTo => distance,
            _ => size_operation(self.primitives.add, distance, size_constant(1, span), span),
        })
    }

    fn size_of_part(&mut self, part: &mut Term) -> Term {
        let size;
        (*part, size) = self.as_size(part.clone());
        size
    }

    pub(super) fn indices(&mut self, indices: &[Index]) -> Checked<Indices> {
        let mut inferred = Indices::default();
        for index in indices {
            match index {
                Index::At(exp) => {
                    let ty = self.tables.one_of(PrimType::is_signed, exp.span);
                    inferred.forms.push(IndexForm::At);
                    inferred.parts.push(self.infer_as(
                        exp,
                        &ty,
                        "an index must be a signed integer",
                    )?);
                }
                Index::Slice(parts) => {
                    inferred.forms.push(IndexForm::Slice(parts.each_ref().map(Option::is_some)));
                    for part in parts.iter().flatten() {
                        inferred.parts.push(self.infer_as(
                            part,
                            &Ty::SIZE,
                            "a slice takes `i64`s",
                        )?);
                    }
                }
            }
        }
        Ok(inferred)
    }

    /// The outermost `rank` sizes of an array, and the type under them.
    pub(super) fn dimensions(&mut self, array: &Term, rank: usize) -> Checked<(Vec<Term>, Ty)> {
        let (mut sizes, mut ty, span) = (Vec::new(), array.ty.clone(), array.span);
        while sizes.len() < rank {
            if let Ty::Meta(_) = self.tables.resolve(&ty) {
                let row = self.tables.fresh_type(Lifting::Unlifted, span);
                let expected = Ty::Array(self.tables.fresh_size(span), row.into());
                self.expect(&expected, &ty, span, "this is not an array")?;
            }
            let Ty::Array(size, row) = self.tables.resolve(&ty) else {
                let message = match sizes.len() {
                    0 => "this is not an array".to_string(),
                    found => format!("there are {rank} indices for an array of rank {found}"),
                };
                let text = format!("this has type `{}`", self.tables.show(&array.ty));
                return Err(Diagnostic::error(span, message).here(text).into());
            };
            sizes.push(size);
            ty = Ty::clone(&row);
        }
        Ok((sizes, ty))
    }

    pub(super) fn index(&mut self, array: Term, indices: Indices, span: Span) -> Checked<Term> {
        let Indices { forms, mut parts } = indices;
        let (sizes, element) = self.dimensions(&array, forms.len())?;
        let (mut kept, mut unknown) = (Vec::new(), Vec::new());
        let mut rest = parts.iter_mut();
        for (form, size) in forms.iter().zip(sizes) {
            let IndexForm::Slice(present) = form else {
                rest.next();
                continue;
            };
            let slice = present.map(|is_there| if is_there { rest.next() } else { None });
            kept.push(self.slice_length(slice, size, span).unwrap_or_else(|| {
                unknown.push(self.tables.unknown_size(span, "it is the length of this slice"));
                size_variable(unknown[unknown.len() - 1], span)
            }));
        }
        let ty = kept.into_iter().rfold(element, |row, size| Ty::Array(size, row.into()));
        parts.insert(0, array);
        Ok(unpacking(unknown, term(Kind::Index(forms), parts, ty, span)))
    }

    fn slice_length(
        &mut self,
        slice: [Option<&mut Term>; 3],
        whole: Term,
        span: Span,
    ) -> Option<Term> {
        let [start, end, stride] = slice;
        match stride.map_or(Some(1), |stride| stride.as_int())? {
            -1 if start.is_none() && end.is_none() => return Some(whole),
            1 => {}
            _ => return None,
        }
        let start = start.filter(|start| start.as_int() != Some(0) || end.is_none());
        let end = end.map_or(whole, |end| self.size_of_part(end));
        let Some(start) = start else { return Some(end) };
        let start = self.size_of_part(start);
        Some(size_operation(self.primitives.subtract, end, start, span))
            .filter(|size| self.tables.can_be_size(size))
    }

    /// The sizes of a slice that is replaced are checked at run time.
    pub(super) fn update_array(
        &mut self,
        array: Term,
        indices: Indices,
        value: Term,
        span: Span,
    ) -> Checked<Term> {
        let Indices { forms, mut parts } = indices;
        let (_, element) = self.dimensions(&array, forms.len())?;
        let slices = forms.iter().filter(|&&form| form != IndexForm::At);
        let expected =
            slices.fold(element, |row, _| Ty::Array(self.tables.fresh_size(span), row.into()));
        self.expect(
            &expected,
            &value.ty,
            value.span,
            "this value does not fit the place it is written to",
        )?;
        let ty = array.ty.clone();
        parts.extend([value, array]);
        Ok(term(Kind::Update(forms), parts, ty, span))
    }
}
