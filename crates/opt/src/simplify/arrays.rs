//! Rules that look through views, literals and copies.

use kenaz_base::PrimOp::{self, Add, Mul, Quot, Rem};
use kenaz_base::PrimType::I64;
use kenaz_ir::{Atom, Op, Step, Type, Var, View};

use super::Simplifier;
use crate::edit::add_certs;

/// A literal with more rows than this is not rebuilt for each update.
const SMALL_LITERAL: usize = 16;

fn position(index: Atom) -> Option<usize> {
    index.as_i64()?.try_into().ok()
}

impl Simplifier<'_> {
    /// `array[indices]`: an element, a row, or with no indices the value itself.
    pub(super) fn read(&mut self, array: Atom, indices: &[Atom], certs: &[Var]) -> Atom {
        let ty = self.tables.type_of(array);
        let op = match indices.len() {
            0 => return array,
            count if count == ty.rank() => Op::Index(array.array(), indices.to_vec()),
            _ => Op::View(array.array(), View::row(indices, ty.rank())),
        };
        self.emit(ty.peel(indices.len()), op, certs)
    }

    pub(super) fn simplify_index(
        &mut self,
        array: Var,
        indices: &[Atom],
        certs: &mut Vec<Var>,
    ) -> Option<Atom> {
        if let Some(formula) = self.known.formulas.get(&array).cloned() {
            return Some(self.apply_formula(&formula, indices, certs));
        }
        if let Some(&total) = self.known.totals.get(&array) {
            let last = self.known.ranges.form(self.tables.shape(array)[0], I64).offset(-1);
            return (self.known.ranges.form(indices[0], I64) == last).then_some(total.into());
        }
        let definition = self.definition(array)?;
        let (source, indices) = match &definition.op {
            Op::View(source, view) => ((*source).into(), self.locate(view, indices)),
            Op::Copy(source) if self.aliases.is_stable(*source) && self.is_dense(*source) => {
                ((*source).into(), indices.to_vec())
            }
            Op::Reshape(source) if self.is_cheap_to_reshape(*source) => {
                add_certs(certs, &definition.certs);
                let flat = self.flat_index(array, indices);
                ((*source).into(), self.split_index(*source, flat, certs))
            }
            Op::Literal(rows) => (self.literal_row(rows, indices[0])?, indices[1..].to_vec()),
            Op::Table(values) if indices.iter().all(|index| index.as_const().is_some()) => {
                let flat = position(self.flat_index(array, indices))?;
                ((*values.get(flat)?).into(), Vec::new())
            }
            _ => return None,
        };
        add_certs(certs, &definition.certs);
        Some(self.read(source, &indices, certs))
    }

    /// Whether reading the array is as fast as reading a copy, which a program may have made to
    /// change its layout.
    fn is_dense(&self, array: Var) -> bool {
        match self.definition(array).as_ref().map(|definition| &definition.op) {
            Some(Op::View(_, view)) => view
                .steps
                .last()
                .is_some_and(|step| step.axis + 1 == view.start.len() && step.stride == 1.into()),
            _ => true,
        }
    }

    /// Finding an element of several dimensions takes divisions, which only pay if the array then
    /// need not exist.
    fn is_cheap_to_reshape(&self, source: Var) -> bool {
        self.tables.shape(source).len() == 1
            || self.known.formulas.get(&source).is_some_and(|formula| !formula.loads)
    }

    fn literal_row(&self, rows: &[Atom], index: Atom) -> Option<Atom> {
        let row = *rows.get(position(index)?)?;
        let array = row.as_var().filter(|&row| self.tables.types[row].is_array());
        array.is_none_or(|array| self.aliases.is_stable(array)).then_some(row)
    }

    /// The indices in its array of an element of a view.
    fn locate(&mut self, view: &View, indices: &[Atom]) -> Vec<Atom> {
        let mut located = view.start.clone();
        for (step, &index) in view.steps.iter().zip(indices) {
            let distance = self.prim(Mul, I64, &[index, step.stride]);
            located[step.axis] = self.prim(Add, I64, &[located[step.axis], distance]);
        }
        located
    }

    fn flat_index(&mut self, array: Var, indices: &[Atom]) -> Atom {
        let sizes = self.tables.shape(array).to_vec();
        sizes.into_iter().zip(indices).fold(0.into(), |flat, (size, &index)| {
            let scaled = self.prim(Mul, I64, &[flat, size]);
            self.prim(Add, I64, &[scaled, index])
        })
    }

    fn split_index(&mut self, array: Var, mut flat: Atom, certs: &[Var]) -> Vec<Atom> {
        let mut indices = self.tables.shape(array).to_vec();
        for index in indices[1..].iter_mut().rev() {
            let args = vec![flat, *index];
            let mut divide =
                |op: PrimOp| self.emit(Type::SIZE, Op::Prim(op, I64, args.clone()), certs);
            (*index, flat) = (divide(Rem), divide(Quot));
        }
        indices[0] = flat;
        indices
    }

    fn same_shape(&mut self, a: Var, b: Var) -> bool {
        let (a, b) = (self.tables.shape(a), self.tables.shape(b));
        let mut equal =
            |(&a, &b)| a == b || self.known.ranges.compare(PrimOp::Eq, I64, a, b) == Some(true);
        a.len() == b.len() && a.iter().zip(b).all(&mut equal)
    }

    pub(super) fn simplify_view(
        &mut self,
        result: Var,
        array: Var,
        view: &View,
        certs: &mut Vec<Var>,
    ) -> Option<Atom> {
        if *view == View::row(&[], view.start.len()) && self.same_shape(result, array) {
            return Some(array.into());
        }
        let definition = self.definition(array)?;
        let op = match &definition.op {
            Op::View(source, inner) => {
                let start = self.locate(inner, &view.start);
                let steps = view.steps.iter().map(|step| {
                    let Step { axis, stride } = inner.steps[step.axis];
                    Step { axis, stride: self.prim(Mul, I64, &[step.stride, stride]) }
                });
                Op::View(*source, View { start, steps: steps.collect() })
            }
            Op::Literal(rows)
                if self.aliases.is_stable(result)
                    && view.steps.iter().all(|step| step.axis > 0) =>
            {
                let row = self.literal_row(rows, view.start[0])?.as_var()?;
                let steps = view.steps.iter().map(|step| Step { axis: step.axis - 1, ..*step });
                Op::View(row, View { start: view.start[1..].to_vec(), steps: steps.collect() })
            }
            _ => return None,
        };
        add_certs(certs, &definition.certs);
        Some(self.emit(self.tables.type_of(result), op, certs))
    }

    pub(super) fn simplify_reshape(
        &mut self,
        result: Var,
        array: Var,
        certs: &mut Vec<Var>,
    ) -> Option<Atom> {
        if self.same_shape(result, array) {
            return Some(array.into());
        }
        let definition = self.definition(array)?;
        let Op::Reshape(source) = definition.op else { return None };
        add_certs(certs, &definition.certs);
        Some(self.emit(self.tables.type_of(result), Op::Reshape(source), certs))
    }

    pub(super) fn simplify_copy(&mut self, array: Var) -> Option<Atom> {
        (self.known.fresh.contains(&array) && self.uses[array] == 1).then_some(array.into())
    }

    pub(super) fn simplify_literal(
        &mut self,
        result: Var,
        rows: &[Atom],
        certs: &[Var],
    ) -> Option<Atom> {
        if rows.is_empty() || !self.aliases.is_stable(result) {
            return None;
        }
        let mut values = Vec::new();
        for &row in rows {
            if let Atom::Const(value) = row {
                values.push(value);
                continue;
            }
            let definition = self.definition(row).filter(|row| row.certs.is_empty())?;
            let Op::Table(row) = &definition.op else { return None };
            values.extend(row.iter());
        }
        let ty = self.tables.type_of(result);
        let count = ty.shape().iter().try_fold(1usize, |n, &size| n.checked_mul(position(size)?));
        (count == Some(values.len())).then(|| self.emit(ty, Op::Table(values.into()), certs))
    }

    pub(super) fn simplify_update(
        &mut self,
        array: Var,
        view: &View,
        value: Atom,
        certs: &mut Vec<Var>,
    ) -> Option<Atom> {
        let definition = self.definition(array)?;
        let Op::Literal(rows) = &definition.op else { return None };
        if rows.len() > SMALL_LITERAL || view.start.len() > 1 || !view.steps.is_empty() {
            return None;
        }
        let mut rows = rows.clone();
        *rows.get_mut(position(view.start[0])?)? = value;
        add_certs(certs, &definition.certs);
        Some(self.emit(self.tables.type_of(array), Op::Literal(rows), certs))
    }
}
