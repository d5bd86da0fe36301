//! Plans segmented operations: each iteration writes straight into its part of the results.

use kenaz_ir::{
    Atom, Body, Fold, Lambda, Level, Op, Operator, SegOp, Substitution, Target, Type, Var, Window,
};

use super::{Layout, Planner, Value};

/// What a `Write` to a target turns into.
#[derive(Clone)]
pub enum Sink {
    Overwrite(Vec<Layout>),
    /// Stays a `Write`, with a flat index into an array of this layout.
    Combine(Layout),
    /// The operator takes arrays, so it runs between a read and a store, in program order.
    Apply(Vec<Layout>, Lambda),
}

impl Planner<'_> {
    pub(super) fn segmented(&mut self, results: &[Var], seg: SegOp) {
        let (totals, rest) = results.split_at(seg.total_count());
        let (mapped, changed) = rest.split_at(seg.mapped().len());
        let olds: Vec<Var> = seg.target_arrays().collect();
        let SegOp { mut level, mut space, targets, body, fold } = seg;
        for axis in &mut space {
            axis.size = self.atom(axis.size);
            self.axis_sizes.insert(axis.index, axis.size);
        }
        let indices: Vec<Atom> = space.iter().map(|axis| axis.index.into()).collect();
        let mapped: Vec<Layout> = mapped.iter().map(|&array| self.storage(array)).collect();
        let segment_totals: Vec<Layout> =
            totals.iter().filter(|_| space.len() > 1).map(|&array| self.storage(array)).collect();
        let mut staged = Vec::new();
        let targets = targets.into_iter().filter_map(|t| self.target(t, &mut staged)).collect();
        let operands = fold.operand_count();
        let mut applies = |stmt: &kenaz_ir::Stmt| match &stmt.op {
            Op::Write { handle, .. } => matches!(self.sinks.get(handle), Some(Sink::Apply(..))),
            _ => false,
        };
        if body.any(&mut applies)
            || matches!(&fold, Fold::Scan { post, .. } if post.body.any(&mut applies))
        {
            level = Level::Ordered;
        }
        let kept = match &fold {
            Fold::Scan { post, .. } => self.keep_for_post(&post.params[operands..], &space),
            _ => mapped.iter().cloned().map(Some).collect(),
        };

        let was_inside = std::mem::replace(&mut self.inside_seg, true);
        let was_whole = std::mem::replace(&mut self.whole_block, level == Level::Blocks);
        let body = self.nested(|planner| planner.iteration(body, operands, &kept, &indices));
        let fold = match fold {
            Fold::None => Fold::None,
            Fold::Reduce { operators, .. } => Fold::Reduce {
                operators: self.operators(operators),
                finish: self.store_totals(&segment_totals, &indices[..indices.len() - 1]),
            },
            Fold::Scan { operators, post } => Fold::Scan {
                operators: self.operators(operators),
                post: self.post(post, &kept, &mapped, &indices),
            },
            Fold::Concat(_) => unreachable!("the optimiser expands flatmap"),
        };
        (self.inside_seg, self.whole_block) = (was_inside, was_whole);

        let scalars = if space.len() == 1 { totals.to_vec() } else { Vec::new() };
        let seg = SegOp { level, space, targets, body, fold };
        self.b.push(scalars, Op::Seg(Box::new(seg)), Vec::new());
        for (copy, home) in staged {
            self.put(&Value::Array(copy), &home);
        }
        for (&result, old) in changed.iter().zip(olds) {
            self.define(result, self.value(old.into()));
        }
    }

    /// Plans a body whose results after the first `skipped` go to their rows of `arrays`. Those
    /// without an array are returned.
    fn iteration(
        &mut self,
        body: Body,
        skipped: usize,
        arrays: &[Option<Layout>],
        indices: &[Atom],
    ) -> Vec<Atom> {
        let mut places = vec![None; skipped];
        places.extend(arrays.iter().map(|array| Some(array.as_ref()?.row(&mut self.b, indices))));
        let results = body.results.clone();
        self.body(body, &places);
        let returned = results.into_iter().zip(places).filter(|(_, place)| place.is_none());
        returned.map(|(result, _)| self.atom(result)).collect()
    }

    /// Memory for the arrays that a scan's body hands to `post`, which may run much later.
    fn keep_for_post(&mut self, params: &[Var], space: &[kenaz_ir::Axis]) -> Vec<Option<Layout>> {
        let kept = params.iter().map(|&param| {
            self.is_array(param).then(|| {
                let shape = space.iter().map(|axis| axis.size).chain(self.shape(param)).collect();
                let element = self.b.tables.element(param);
                Layout::allocate(&mut self.b, element, shape)
            })
        });
        kept.collect()
    }

    fn post(
        &mut self,
        post: Lambda,
        kept: &[Option<Layout>],
        mapped: &[Layout],
        indices: &[Atom],
    ) -> Lambda {
        let Lambda { mut params, body } = post;
        let mapped: Vec<Option<Layout>> = mapped.iter().cloned().map(Some).collect();
        let body = self.nested(|planner| {
            for (&param, array) in params[params.len() - kept.len()..].iter().zip(kept) {
                if let Some(array) = array {
                    let row = array.row(&mut planner.b, indices);
                    planner.define(param, Value::Array(row));
                }
            }
            planner.iteration(body, 0, &mapped, indices)
        });
        params.retain(|&param| !self.is_array(param));
        Lambda { params, body }
    }

    fn store_totals(&mut self, arrays: &[Layout], segment: &[Atom]) -> Lambda {
        let mut params = Vec::new();
        let body = self.nested(|planner| {
            for array in arrays {
                let element = match planner.b.tables.element(array.buffer) {
                    kenaz_base::PrimType::Unit => kenaz_base::PrimType::Bool,
                    element => element,
                };
                let total = planner.b.tables.var(Type::Scalar(element));
                let place = array.row(&mut planner.b, segment);
                planner.put(&Value::Scalar(total.into()), &place);
                params.push(total);
            }
            Vec::new()
        });
        Lambda { params, body }
    }

    fn operators(&mut self, operators: Vec<Operator>) -> Vec<Operator> {
        operators.into_iter().map(|operator| self.operator(operator)).collect()
    }

    fn operator(&mut self, operator: Operator) -> Operator {
        let was_inside = std::mem::replace(&mut self.inside_seg, true);
        let was_whole = std::mem::take(&mut self.whole_block);
        let lambda = self.scalar_lambda(operator.lambda);
        (self.inside_seg, self.whole_block) = (was_inside, was_whole);
        Operator { lambda, neutral: self.atoms(&operator.neutral), ..operator }
    }

    /// Records the target's sink. An array with gaps is combined in a dense copy, noted in `staged`
    /// with its home.
    fn target(&mut self, target: Target, staged: &mut Vec<(Layout, Layout)>) -> Option<Target> {
        let homes: Vec<Layout> = target.arrays.iter().map(|a| self.arrays[a].clone()).collect();
        let Some(operator) = target.operator else {
            self.sinks.insert(target.handle, Sink::Overwrite(homes));
            return None;
        };
        if operator.lambda.params.iter().any(|&param| self.is_array(param))
            || homes.iter().any(|home| self.holds_nothing(home))
        {
            self.sinks.insert(target.handle, Sink::Apply(homes, operator.lambda));
            return None;
        }
        let dense: Vec<Layout> = homes.iter().map(|home| self.densify(home.clone())).collect();
        staged.extend(dense.iter().cloned().zip(homes));
        self.sinks
            .insert(target.handle, Sink::Combine(Layout { offset: 0.into(), ..dense[0].clone() }));
        let starts = dense.iter().map(|layout| layout.offset).collect();
        Some(Target {
            handle: target.handle,
            arrays: dense.iter().map(|layout| layout.buffer).collect(),
            window: Some(Window { starts, length: self.b.product(&dense[0].shape) }),
            operator: Some(self.operator(operator)),
        })
    }

    pub(super) fn write(&mut self, handle: Var, indices: &[Atom], values: &[Atom]) {
        let (sink, indices) = (self.sinks[&handle].clone(), self.atoms(indices));
        let shape = match &sink {
            Sink::Overwrite(arrays) | Sink::Apply(arrays, _) if arrays.is_empty() => return,
            Sink::Overwrite(arrays) | Sink::Apply(arrays, _) => &arrays[0].shape,
            Sink::Combine(array) => &array.shape,
        };
        let spans =
            |index: Atom, size| index.as_var().and_then(|i| self.axis_sizes.get(&i)) == Some(size);
        let (doubtful, sizes): (Vec<Atom>, Vec<Atom>) =
            indices.iter().zip(shape).filter(|&(&index, size)| !spans(index, size)).unzip();
        let inside = self.b.in_bounds(&doubtful, &sizes);
        let write = self.nested(|planner| {
            planner.write_in_range(handle, sink, &indices, values);
            Vec::new()
        });
        if inside == true.into() {
            self.b.stmts.extend(write.stmts);
        } else {
            self.b.push(Vec::new(), Op::If(inside, Box::new(write), Box::default()), Vec::new());
        }
    }

    fn write_in_range(&mut self, handle: Var, sink: Sink, indices: &[Atom], values: &[Atom]) {
        let (arrays, values): (Vec<Layout>, Vec<Value>) = match sink {
            Sink::Combine(array) => {
                let indices = vec![array.row(&mut self.b, indices).offset];
                let write = Op::Write { handle, indices, values: self.atoms(values) };
                return self.b.push(Vec::new(), write, Vec::new());
            }
            Sink::Overwrite(arrays) => (arrays, values.iter().map(|&v| self.value(v)).collect()),
            Sink::Apply(arrays, operator) => {
                let operator = Substitution::default().copy_lambda(&operator, self.b.tables);
                self.roots.extend(&operator.body);
                let (olds, news) = operator.params.split_at(arrays.len());
                for (position, array) in arrays.iter().enumerate() {
                    // The operator may return either operand in any position, so it gets copies.
                    let place = array.row(&mut self.b, indices);
                    let old = match self.read(place) {
                        Value::Array(row) => Value::Array(self.fresh_copy(row)),
                        scalar => scalar,
                    };
                    self.define(olds[position], old);
                    self.define(news[position], self.value(values[position]));
                }
                (arrays, self.body(operator.body, &[]))
            }
        };
        for (array, value) in arrays.iter().zip(values) {
            let place = array.row(&mut self.b, indices);
            self.put(&value, &place);
        }
    }
}
