//! The parts of a segmented operation, and the writes to its targets.

use super::{Stage, Verdict, Verifier, ensure};
use crate::{Atom, Fold, Lambda, Level, Operator, SegOp, Target, Type, Var};

impl Verifier<'_> {
    pub(super) fn seg(&mut self, seg: &SegOp, declared: &[Type]) -> Verdict<Vec<Type>> {
        self.seg_stage(seg)?;
        let sizes = seg.sizes();
        self.sizes(&sizes)?;
        seg.fold.operators().iter().try_for_each(|operator| self.operator(operator))?;
        seg.targets.iter().try_for_each(|target| self.target(target))?;
        let neutral = self.operands(&seg.fold.neutral())?;
        let (mut totals, mapped) = self.scoped(|this| this.seg_bodies(seg, &neutral))?;
        if self.stage == Stage::Planned {
            ensure!(mapped.is_empty(), "a body returns what it should store");
            return Ok(if sizes.len() == 1 { totals } else { Vec::new() });
        }
        if let Fold::Concat(_) = seg.fold {
            let total = declared.get(1).and_then(|ty| ty.shape().first()).copied();
            for joined in &mut totals[1..] {
                joined.shape_mut()[0] = total.ok_or("a joined result is no array")?;
            }
        }
        let totals =
            totals.iter().take(seg.total_count()).map(|ty| ty.lift(&sizes[..sizes.len() - 1]));
        let written = self.declared(&seg.target_arrays().collect::<Vec<_>>());
        Ok(totals.chain(mapped.iter().map(|ty| ty.lift(&sizes))).chain(written).collect())
    }

    fn seg_stage(&self, seg: &SegOp) -> Verdict {
        ensure!(!seg.space.is_empty(), "a space has no axis");
        if self.stage == Stage::Combinators {
            ensure!(seg.space.len() == 1, "a combinator has {} axes", seg.space.len());
            ensure!(seg.level != Level::Parallel, "a combinator is parallel already");
        } else {
            ensure!(seg.level != Level::Open, "the level is still open");
            ensure!(!matches!(seg.fold, Fold::Concat(_)), "a concatenation is not expanded");
        }
        let combines = seg.targets.iter().any(|target| target.operator.is_some());
        ensure!(
            !combines || matches!(seg.fold, Fold::None),
            "a fold has a target with an operator"
        );
        Ok(())
    }

    /// Gives the types of the fold's operands and of the mapped elements.
    fn seg_bodies(&mut self, seg: &SegOp, neutral: &[Type]) -> Verdict<(Vec<Type>, Vec<Type>)> {
        let indices: Vec<Var> = seg.space.iter().map(|axis| axis.index).collect();
        let (outer, last) = indices.split_at(indices.len() - 1);
        self.bind(outer)?;
        if let Fold::Reduce { finish, .. } = &seg.fold {
            let stores = self.stage == Stage::Planned && !outer.is_empty();
            let returned = self.lambda(finish, if stores { neutral } else { &[] })?;
            ensure!(returned.is_empty(), "`finish` has results");
        }
        self.bind(last)?;
        self.sizes(&indices.into_iter().map(Atom::Var).collect::<Vec<_>>())?;
        seg.targets.iter().try_for_each(|target| self.bind(&[target.handle]))?;
        self.targets
            .extend(seg.targets.iter().map(|target| (target.handle, target.arrays.clone())));
        let mut operands = self.body(&[], &seg.body)?;
        ensure!(operands.len() >= seg.fold.operand_count(), "the body has too few results");
        let mut mapped = operands.split_off(seg.fold.operand_count());
        if let Fold::Concat(_) = seg.fold {
            let fits = operands[0] == Type::SIZE && operands[1..].iter().all(Type::is_array);
            ensure!(fits, "a concatenation takes a length and arrays");
            return Ok((operands, mapped));
        }
        self.agree(&operands, neutral, "the fold's operands")?;
        if let Fold::Scan { post, .. } = &seg.fold {
            mapped = self.lambda(post, &[neutral, &mapped].concat())?;
        }
        Ok((operands, mapped))
    }

    pub(super) fn lambda(&mut self, lambda: &Lambda, args: &[Type]) -> Verdict<Vec<Type>> {
        self.agree(args, &self.declared(&lambda.params), "a lambda's arguments")?;
        self.body(&lambda.params, &lambda.body)
    }

    fn operator(&mut self, operator: &Operator) -> Verdict {
        let neutral = self.operands(&operator.neutral)?;
        let results = self.lambda(&operator.lambda, &[&neutral[..], &neutral].concat())?;
        self.agree(&results, &neutral, "an operator's results")
    }

    fn target(&mut self, target: &Target) -> Verdict {
        let handle = target.handle;
        ensure!(self.declared(&[handle]) == [Type::Accumulator], "{handle} is no accumulator");
        let arrays = self.operands(&target.arrays)?;
        ensure!(arrays.iter().all(|ty| ty.is_array() || ty.is_buffer()), "a target is no array");
        if let Some(window) = &target.window {
            ensure!(self.stage == Stage::Planned, "a target has a window before memory is planned");
            ensure!(window.starts.len() == arrays.len(), "a window needs a start for each buffer");
            self.sizes(&window.starts).and(self.sizes(&[window.length]))?;
        }
        let Some(operator) = &target.operator else { return Ok(()) };
        self.operator(operator)?;
        let combined = operator.neutral.iter().map(|&atom| self.program.tables.element(atom));
        ensure!(combined.eq(arrays.iter().map(Type::element)), "an operator does not fit {handle}");
        Ok(())
    }

    pub(super) fn write(&self, handle: Var, indices: &[Atom], values: &[Atom]) -> Verdict {
        ensure!(self.operand(handle)? == Type::Accumulator, "{handle} is no accumulator");
        self.sizes(indices)?;
        let values = self.operands(values)?;
        // The target of a handle that is a function's parameter is not known here.
        let Some(arrays) = self.targets.get(&handle) else { return Ok(()) };
        let rows = self.declared(arrays).into_iter().map(|ty| match ty {
            Type::Buffer(element) if indices.len() == 1 => Ok(Type::Scalar(element)),
            _ if indices.len() <= ty.rank() => Ok(ty.peel(indices.len())),
            _ => Err(format!("{} indices for {ty}", indices.len())),
        });
        self.agree(&values, &rows.collect::<Verdict<Vec<_>>>()?, "written values")
    }
}
