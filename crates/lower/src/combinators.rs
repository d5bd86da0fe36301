//! Builds the array combinators, each a segmented operation of one axis.

use kenaz_ir::{self as ir, Atom, Body, Fold, Lambda, Op, Operator, SegOp, Stmt, Target, Var};

use crate::shape::{Filling, leaf_type, vars};
use crate::value::{Extent, Shape, Tree, Value};
use crate::{Lowered, Lowerer, unless_diverged};

impl Lowerer<'_> {
    /// Evaluates the inside of a combinator. If that diverges, it gives a blank of this shape.
    fn inside(
        &mut self,
        shape: &Shape,
        build: impl FnOnce(&mut Self) -> Lowered<Value>,
    ) -> Lowered<(Vec<Stmt>, Value)> {
        let (stmts, value) = self.nested(|this| {
            this.enter_combinator();
            let value = unless_diverged(build(this))?;
            Lowered::Ok(value.unwrap_or_else(|| this.blank(shape, Filling::Unspecified)))
        });
        Ok((stmts, value?))
    }

    fn resized_body(&mut self, mut stmts: Vec<Stmt>, value: &Value, shape: &Shape) -> Body {
        let (more, value) = self.nested(|this| this.resize(value, shape));
        stmts.extend(more);
        Body { stmts, results: value.leaves() }
    }

    fn bind_seg(&mut self, types: Vec<ir::Type>, seg: SegOp, certs: &[Var]) -> Vec<Var> {
        let results = self.b.bind_all(types, Op::Seg(Box::new(seg)));
        self.guard_last(certs);
        results
    }

    /// An array of `element`'s results, whose type is `recorded`.
    pub fn map(
        &mut self,
        size: Atom,
        recorded: &Shape,
        element: impl Fn(&mut Self, Atom) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let index = self.b.tables.var(ir::Type::SIZE);
        let (stmts, value) = self.inside(recorded, |this| element(this, index.into()))?;
        let row = self.invariant_shape(&value, index, recorded);
        let row = self.complete_shape(row, size, |this| element(this, 0.into()))?;
        let certs = self.check_shape(&row);
        let body = self.resized_body(stmts, &value, &row);
        let types = leaf_types(&row, &[size]);
        Ok(row.with_leaves(self.bind_seg(types, SegOp::map(index, size, body), &certs)))
    }

    /// The value's shape, with the recorded size wherever its own is bound after `index`.
    fn invariant_shape(&self, value: &Value, index: Var, recorded: &Shape) -> Shape {
        let mut recorded = recorded.leaves().into_iter();
        self.shape_of(value).map(|leaf| {
            let recorded = recorded.next().expect("a value has its recorded type");
            let mut recorded = recorded.sizes().iter();
            leaf.map_sizes(|size| {
                let outside = size.filter(|&size| self.is_global(size) || size.array() < index);
                outside.or(*recorded.next().expect("a value has its recorded rank"))
            })
        })
    }

    /// Takes the sizes that an abstract type hides from the first of `count` rows.
    fn complete_shape(
        &mut self,
        shape: Shape,
        count: Atom,
        first: impl FnOnce(&mut Self) -> Lowered<Value>,
    ) -> Lowered<Shape> {
        if shape.leaves().iter().all(|leaf| leaf.sizes().iter().all(Option::is_some)) {
            return Ok(shape);
        }
        let has_rows = self.b.lt(0, count);
        let sample =
            self.branch(has_rows, first, |this| Ok(this.blank(&shape, Filling::Unspecified)))?;
        let sample = self.resize(&sample, &shape);
        Ok(self.shape_of(&sample))
    }

    fn check_shape(&mut self, shape: &Shape) -> Vec<Var> {
        let types = leaf_types(shape, &[]);
        self.check_sizes(&types.iter().flat_map(|ty| ty.shape()).copied().collect::<Vec<_>>())
    }

    pub fn operator(
        &mut self,
        operand: &Shape,
        neutral: &Value,
        commutative: bool,
        combine: impl FnOnce(&mut Self, Value, Value) -> Lowered<Value>,
    ) -> Lowered<Operator> {
        let neutral = self.resize(neutral, operand).leaves();
        let (left, right) = (self.parameters(operand), self.parameters(operand));
        let params = [vars(&left), vars(&right)].concat();
        let (stmts, value) = self.inside(operand, |this| combine(this, left, right))?;
        let body = self.resized_body(stmts, &value, operand);
        Ok(Operator { lambda: Lambda { params, body }, neutral, commutative })
    }

    /// A fold of the rows of an array.
    fn fold(&mut self, fold: Fold, array: &Value) -> SegOp {
        let index = self.b.tables.var(ir::Type::SIZE);
        let (stmts, row) = self.nested(|this| this.row(array, index.into()));
        SegOp {
            fold,
            ..SegOp::map(index, self.size(array, 0), Body { stmts, results: row.leaves() })
        }
    }

    pub fn reduce(&mut self, operator: Operator, array: &Value) -> Value {
        let seg =
            self.fold(Fold::Reduce { operators: vec![operator], finish: Lambda::default() }, array);
        let types = leaf_types(&self.row_shape(array, 1), &[]);
        array.with_leaves(self.bind_seg(types, seg, &[]))
    }

    pub fn scan(&mut self, operator: Operator, array: &Value) -> Value {
        let row = self.row_shape(array, 1);
        let scanned = self.parameters(&row);
        let body = Body { stmts: Vec::new(), results: scanned.leaves() };
        let post = Lambda { params: vars(&scanned), body };
        let seg = self.fold(Fold::Scan { operators: vec![operator], post }, array);
        let types = [leaf_types(&row, &[]), leaf_types(&row, &[self.size(array, 0)])].concat();
        let totals = seg.total_count();
        array.with_leaves(self.bind_seg(types, seg, &[]).split_off(totals))
    }

    /// Runs `write` with a handle for `destination`, and each index below `size`.
    pub fn accumulate(
        &mut self,
        destination: &Value,
        operator: Option<Operator>,
        size: Atom,
        write: impl FnOnce(&mut Self, Var, Atom) -> Lowered<()>,
    ) -> Lowered<Value> {
        let handle = self.b.tables.var(ir::Type::Accumulator);
        let index = self.b.tables.var(ir::Type::SIZE);
        let (stmts, written) = self.nested(|this| {
            this.enter_combinator();
            write(this, handle, index.into())
        });
        unless_diverged(written)?;
        let targets = vec![Target { handle, arrays: vars(destination), operator, window: None }];
        let seg = SegOp { targets, ..SegOp::map(index, size, Body { stmts, results: Vec::new() }) };
        let types = leaf_types(&self.shape_of(destination), &[]);
        Ok(destination.with_leaves(self.bind_seg(types, seg, &[])))
    }

    /// `recorded` is the shape of the whole result: the lengths, the joined arrays and the others.
    pub fn flat_map(
        &mut self,
        function: &Value,
        array: &Value,
        recorded: &Shape,
    ) -> Lowered<Value> {
        let size = self.size(array, 0);
        let [joined, other] = [1, 2].map(|field| rows_of(&recorded.fields()[field]));
        let each = Tree::Record(vec![Shape::of_array(None, &joined), other]);
        let call = |this: &mut Self, index: Atom| {
            let row = this.row(array, index);
            this.apply(function, [row])
        };
        let index = self.b.tables.var(ir::Type::SIZE);
        let (stmts, value) = self.inside(&each, |this| call(this, index.into()))?;
        let shape = self.invariant_shape(&value, index, &each);
        let rows = Tree::Record(vec![rows_of(&shape.fields()[0]), shape.fields()[1].clone()]);
        let rows = self.complete_shape(rows, size, |this| {
            let first = call(this, 0.into())?;
            let row = this.row_shape(&first.fields()[0], 1);
            Ok(Tree::Record(vec![
                this.blank(&row, Filling::Unspecified),
                first.fields()[1].clone(),
            ]))
        })?;
        let certs = self.check_shape(&rows);
        let (joined, other) = (&rows.fields()[0], &rows.fields()[1]);
        let length = self.size(&value.fields()[0], 0);
        let each = Tree::Record(vec![Shape::of_array(Some(length), joined), other.clone()]);
        let mut body = self.resized_body(stmts, &value, &each);
        let count = joined.leaves().len();
        body.results.insert(count, length);
        body.results.insert(0, length);
        let total = self.b.tables.var(ir::Type::SIZE);
        let joined = self.parameters(&Shape::of_array(Some(total.into()), joined));
        let lengths = Tree::Leaf(self.b.tables.var(ir::Type::SIZE.lift(&[size])).into());
        let others = self.parameters(&Shape::of_array(Some(size), other));
        let results = [vec![total], vars(&joined), vars(&lengths), vars(&others)].concat();
        let seg = SegOp { fold: Fold::Concat(count), ..SegOp::map(index, size, body) };
        self.b.push(results, Op::Seg(Box::new(seg)), certs);
        Ok(Tree::Record(vec![lengths, joined, others]))
    }
}

fn leaf_types(shape: &Shape, outer: &[Atom]) -> Vec<ir::Type> {
    shape.leaves().iter().map(|leaf| leaf_type(leaf).lift(outer)).collect()
}

pub fn rows_of(array: &Shape) -> Shape {
    array.map(|leaf| Extent::Data(leaf_type(leaf).element(), leaf.sizes()[1..].to_vec()))
}
