//! Evaluates a segmented operation, one index after another.

use super::array::{Array, count};
use super::{Machine, Outcome, Value, internal};
use crate::{Atom, Fold, Lambda, Operator, SegOp, Var};

/// A target of a running operation, with what has been written so far.
pub struct OpenTarget<'a> {
    arrays: Vec<Array>,
    operator: Option<&'a Operator>,
}

/// The elements so far of some results.
struct Columns(Vec<Vec<u64>>);

impl Columns {
    fn new(count: usize) -> Columns {
        Columns(vec![Vec::new(); count])
    }

    fn append(&mut self, values: &[Value]) {
        self.0.iter_mut().zip(values).for_each(|(column, value)| column.extend(value.elements()));
    }
}

impl<'a> Machine<'a> {
    pub(super) fn seg(&mut self, seg: &'a SegOp, results: &[Var]) -> Outcome<()> {
        let first_target = self.targets.len();
        for target in &seg.targets {
            self.values[target.handle] = Value::Handle(self.targets.len());
            let arrays = target.arrays.iter().map(|&array| self.array(array).clone()).collect();
            self.targets.push(OpenTarget { arrays, operator: target.operator.as_ref() });
        }
        let sizes = self.integers(&seg.sizes());
        let (&length, outer) = sizes.split_last().expect("a space has an axis");
        if length < 0 {
            return internal(format!("a space has the sizes {sizes:?}"));
        }
        let mut totals = Columns::new(seg.total_count());
        let mut mapped = Columns::new(seg.mapped().len());
        for segment in 0..count(outer)? as i64 {
            let mut rest = segment;
            for (axis, size) in seg.space.iter().zip(outer).rev() {
                self.values[axis.index] = Value::Scalar((rest % size).into());
                rest /= size;
            }
            self.segment(seg, length, &mut totals, &mut mapped)?;
        }
        let (built, written) = results.split_at(totals.0.len() + mapped.0.len());
        for (&result, bits) in built.iter().zip(totals.0.into_iter().chain(mapped.0)) {
            let element = self.program.tables.element(result);
            self.values[result] = Array::new(element, self.shape(result), bits)?.into();
        }
        let targets = self.targets.split_off(first_target);
        self.bind(written, targets.into_iter().flat_map(|target| target.arrays).map(Value::from))
    }

    /// Runs along the last axis.
    fn segment(
        &mut self,
        seg: &'a SegOp,
        length: i64,
        totals: &mut Columns,
        mapped: &mut Columns,
    ) -> Outcome<()> {
        let mut running = self.all(&seg.fold.neutral());
        for index in 0..length {
            self.values[seg.last_axis().index] = Value::Scalar(index.into());
            let mut operands = self.body(&seg.body)?;
            let mut others = operands.split_off(seg.fold.operand_count());
            running = self.combine(seg.fold.operators(), &running, &operands)?;
            match &seg.fold {
                Fold::Scan { post, .. } => {
                    others = self.apply(post, [&running[..], &others].concat())?
                }
                Fold::Concat(_) => totals.append(&operands),
                Fold::None | Fold::Reduce { .. } => {}
            }
            mapped.append(&others);
        }
        totals.append(&running);
        if let Fold::Concat(_) = seg.fold {
            totals.0[0] = vec![totals.0[0].iter().sum()];
        }
        Ok(())
    }

    fn apply(&mut self, lambda: &'a Lambda, args: Vec<Value>) -> Outcome<Vec<Value>> {
        self.bind(&lambda.params, args)?;
        self.body(&lambda.body)
    }

    fn combine(
        &mut self,
        operators: &'a [Operator],
        left: &[Value],
        right: &[Value],
    ) -> Outcome<Vec<Value>> {
        let mut results = Vec::new();
        for operator in operators {
            let own = results.len()..results.len() + operator.neutral.len();
            results
                .extend(self.apply(&operator.lambda, [&left[own.clone()], &right[own]].concat())?);
        }
        Ok(results)
    }

    pub(super) fn write(&mut self, handle: Var, indices: &[Atom], values: &[Atom]) -> Outcome<()> {
        let Value::Handle(target) = self.values[handle] else {
            unreachable!("{handle} is a handle")
        };
        let (indices, mut values) = (self.integers(indices), self.all(values));
        let OpenTarget { arrays, operator } = &self.targets[target];
        if !arrays.iter().all(|array| array.contains(&indices)) {
            return Ok(());
        }
        if let Some(operator) = *operator {
            let old = arrays.iter().map(|array| array.row(&indices).map(Value::from));
            let old = old.collect::<Outcome<Vec<_>>>()?;
            values = self.combine(std::slice::from_ref(operator), &old, &values)?;
        }
        for (array, value) in self.targets[target].arrays.iter_mut().zip(values) {
            *array = array.update(array.row_part(&indices), value.elements())?;
        }
        Ok(())
    }
}
