//! The pieces of code that derivatives are made of.

use kenaz_base::{Arithmetic, Diagnostic, PrimOp, PrimType, Scalar};
use kenaz_ir::{
    Atom, Axis, Body, Builder, Fold, Lambda, Op, Operator, Origin, SegOp, Substitution, Tables,
    Target, Type, Var,
};

use crate::edit::{atoms, define};

/// Lets the table of primitive derivatives write code.
pub(super) struct Code<'a, 'b>(pub &'a mut Builder<'b>);

impl Arithmetic for Code<'_, '_> {
    type Value = Atom;

    fn constant(&mut self, value: Scalar) -> Atom {
        value.into()
    }

    fn apply(&mut self, op: PrimOp, ty: PrimType, args: &[Atom]) -> Atom {
        self.0.prim(op, ty, args)
    }
}

pub(super) fn error(tables: &Tables, origin: Origin, message: &str) -> Diagnostic {
    let mut frames = tables.frames(origin);
    let error = Diagnostic::error(frames.next().expect("an origin has a position"), message);
    frames.fold(error, |error, span| error.label(span, "reached from here"))
}

/// A new variable of the same type.
pub(super) fn like(tables: &mut Tables, atom: impl Into<Atom>) -> Var {
    tables.var(tables.type_of(atom))
}

/// A copy of the function, whose parameters are bound here. They must not be replaced by the
/// arguments, which the body may also use as constants.
pub(super) fn enter(b: &mut Builder, function: &Lambda, args: &[Atom]) -> Lambda {
    let function = Substitution::default().copy_lambda(function, b.tables);
    define(b, &function.params, args, &[]);
    function
}

/// A nest of maps, or with no sizes the element itself.
pub(super) fn generate(
    b: &mut Builder,
    sizes: &[Atom],
    element: &mut dyn FnMut(&mut Builder, &[Atom]) -> Atom,
) -> Atom {
    let Some((&size, inner)) = sizes.split_first() else { return element(b, &[]) };
    let rows = b.tabulate(size, |b, index| {
        vec![generate(b, inner, &mut |b, rest| element(b, &[&[index], rest].concat()))]
    });
    rows[0].into()
}

/// `value[indices]`, or with no indices the value itself.
pub(super) fn read(b: &mut Builder, value: impl Into<Atom>, indices: &[Atom]) -> Atom {
    let value = value.into();
    if indices.is_empty() { value } else { b.index(value.array(), indices).into() }
}

pub(super) fn zeros(b: &mut Builder, ty: &Type) -> Atom {
    generate(b, ty.shape(), &mut |_, _| Scalar::zero(ty.element()).into())
}

pub(super) fn zeros_like(b: &mut Builder, atom: impl Into<Atom>) -> Atom {
    zeros(b, &b.tables.type_of(atom))
}

/// The sum of two scalars or arrays.
pub(super) fn add(b: &mut Builder, left: Atom, right: Atom) -> Atom {
    let ty = b.tables.type_of(left);
    generate(b, ty.shape(), &mut |b, indices| {
        let args = [left, right].map(|value| read(b, value, indices));
        b.prim(PrimOp::sum_of(ty.element()), ty.element(), &args)
    })
}

pub(super) fn add_to(b: &mut Builder, sum: Option<Atom>, value: Atom) -> Atom {
    sum.map_or(value, |sum| add(b, sum, value))
}

/// An operator on values like `neutral`.
pub(super) fn operator(
    b: &mut Builder,
    neutral: Vec<Atom>,
    commutative: bool,
    combine: impl FnOnce(&mut Builder, &[Atom], &[Atom]) -> Vec<Atom>,
) -> Operator {
    let params: Vec<Var> = neutral.iter().chain(&neutral).map(|&ne| like(b.tables, ne)).collect();
    let args = atoms(&params);
    let (left, right) = args.split_at(neutral.len());
    let body = b.body(|b| combine(b, left, right));
    Operator { lambda: Lambda { params, body }, neutral, commutative }
}

/// One commutative operation.
pub(super) fn monoid(b: &mut Builder, op: PrimOp, neutral: Scalar) -> Operator {
    operator(b, vec![neutral.into()], true, |b, left, right| {
        vec![b.prim(op, neutral.ty(), &[left[0], right[0]])]
    })
}

pub(super) fn addition(b: &mut Builder, ty: PrimType) -> Operator {
    monoid(b, PrimOp::sum_of(ty), Scalar::zero(ty))
}

/// The operation that the operator applies to each pair of components, if that is all it does.
pub(super) fn componentwise(operator: &Operator) -> Option<PrimOp> {
    let Lambda { params, body } = &operator.lambda;
    let (left, right) = params.split_at(body.results.len());
    let mut ops = body.results.iter().zip(left.iter().zip(right)).map(|(result, (&a, &b))| {
        let stmt = body.stmts.iter().find(|stmt| atoms(&stmt.results) == [*result])?;
        let Op::Prim(op, _, args) = &stmt.op else { return None };
        (*args == atoms(&[a, b]) || *args == atoms(&[b, a])).then_some(*op)
    });
    let first = ops.next()??;
    ops.all(|op| op == Some(first)).then_some(first)
}

/// The totals of a reduction, or the scanned arrays of a scan.
pub(super) fn fold(
    b: &mut Builder,
    operators: Vec<Operator>,
    size: Atom,
    is_scan: bool,
    operands: impl FnOnce(&mut Builder, Atom) -> Vec<Atom>,
) -> Vec<Atom> {
    let neutral = operators.iter().flat_map(|operator| &operator.neutral);
    let mut types: Vec<Type> = neutral.map(|&neutral| b.tables.type_of(neutral)).collect();
    let (count, index) = (types.len(), b.tables.var(Type::SIZE));
    let body = b.body(|b| operands(b, index.into()));
    let fold = if is_scan {
        let params: Vec<Var> = types.iter().map(|ty| b.tables.var(ty.clone())).collect();
        types.extend(types.clone().iter().map(|ty| ty.lift(&[size])));
        let body = Body { stmts: Vec::new(), results: atoms(&params) };
        Fold::Scan { operators, post: Lambda { params, body } }
    } else {
        Fold::Reduce { operators, finish: Lambda::default() }
    };
    let seg = SegOp { fold, ..SegOp::map(index, size, body) };
    let results = b.bind_all(types, Op::Seg(Box::new(seg)));
    atoms(&results[results.len() - count..])
}

/// The sum of a scalar over a space.
pub(super) fn sum(
    b: &mut Builder,
    ty: PrimType,
    sizes: &[Atom],
    element: &mut dyn FnMut(&mut Builder, &[Atom]) -> Atom,
) -> Atom {
    let Some((&size, inner)) = sizes.split_first() else { return element(b, &[]) };
    let operator = addition(b, ty);
    fold(b, vec![operator], size, false, |b, index| {
        vec![sum(b, ty, inner, &mut |b, rest| element(b, &[&[index], rest].concat()))]
    })[0]
}

/// The indices and the values of a write.
pub(super) type Written = (Vec<Atom>, Vec<Atom>);

/// The arrays after a write at each point of a space.
pub(super) fn scatter(
    b: &mut Builder,
    arrays: &[Var],
    operator: Option<Operator>,
    sizes: &[Atom],
    write: &mut dyn FnMut(&mut Builder, &[Atom]) -> Written,
) -> Vec<Var> {
    let (handle, index) = (b.tables.var(Type::Accumulator), b.tables.var(Type::SIZE));
    let body = b.body(|b| {
        for_each(b, &sizes[1..], &mut |b, rest| {
            let (indices, values) = write(b, &[&[index.into()], rest].concat());
            b.push(Vec::new(), Op::Write { handle, indices, values }, Vec::new());
        });
        Vec::new()
    });
    let targets = vec![Target { handle, arrays: arrays.to_vec(), operator, window: None }];
    let seg = SegOp { targets, ..SegOp::map(index, sizes[0], body) };
    let types: Vec<Type> = arrays.iter().map(|&array| b.tables.type_of(array)).collect();
    b.bind_all(types, Op::Seg(Box::new(seg)))
}

/// A nest of maps with no results, for its writes.
pub(super) fn for_each(
    b: &mut Builder,
    sizes: &[Atom],
    write: &mut dyn FnMut(&mut Builder, &[Atom]),
) {
    let Some((&size, inner)) = sizes.split_first() else { return write(b, &[]) };
    b.tabulate(size, |b, index| {
        for_each(b, inner, &mut |b, rest| write(b, &[&[index], rest].concat()));
        Vec::new()
    });
}

/// A branch whose results have the types of `otherwise`.
pub(super) fn when(
    b: &mut Builder,
    condition: Atom,
    then: impl FnOnce(&mut Builder) -> Vec<Atom>,
    otherwise: impl FnOnce(&mut Builder) -> Vec<Atom>,
) -> Vec<Atom> {
    if condition == true.into() {
        return then(b);
    }
    let (yes, no) = (b.body(then), b.body(otherwise));
    let types: Vec<Type> = no.results.iter().map(|&result| b.tables.type_of(result)).collect();
    atoms(&b.bind_all(types, Op::If(condition, Box::new(yes), Box::new(no))))
}

/// `array[indices]`, or zeros if that is out of range.
pub(super) fn read_or_zero(b: &mut Builder, array: Var, indices: &[Atom]) -> Atom {
    let ty = b.tables.type_of(array);
    let inside = b.in_bounds(indices, ty.shape());
    when(b, inside, |b| vec![read(b, array, indices)], |b| vec![zeros(b, &ty.peel(indices.len()))])
        [0]
}

pub(super) fn sizes_of(space: &[Axis]) -> Vec<Atom> {
    space.iter().map(|axis| axis.size).collect()
}

/// `size - 1 - index`.
pub(super) fn mirror(b: &mut Builder, size: Atom, index: impl Into<Atom>) -> Atom {
    let last = b.sub(size, 1);
    b.sub(last, index)
}
