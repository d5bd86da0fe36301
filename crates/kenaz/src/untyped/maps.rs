//! Nests of maps, whose bodies give elements or whole rows.

use kenaz_ir::{Atom, Body, Fold, Lambda, Op, SegOp, Stmt, Type, Var, VarSet};

use super::checks::{conform, require_shape};
use super::control::choose;
use super::scalar::{all, lt};
use super::tensor::{Tensor, leaves_of, with_leaves};
use super::trace::{self, apply, atoms, bind_all, emit, scoped, types_of, var, vars};

pub fn indices(shape: &[Atom]) -> Vec<Var> {
    shape.iter().map(|_| var(Type::SIZE)).collect()
}

/// The outermost map of a nest around `body`, whose results have sizes that are bound outside it.
pub fn nest(indices: &[Var], shape: &[Atom], body: Body) -> SegOp {
    let body = match indices.len() {
        1 => body,
        _ => trace::body(|| bind_map(nest(&indices[1..], &shape[1..], body), &[])),
    };
    SegOp::map(indices[0], shape[0], body)
}

fn bind_map(map: SegOp, certs: &[Var]) -> Vec<Atom> {
    let types = types_of(&map.body.results).iter().map(|ty| ty.lift(&map.sizes())).collect();
    bind_all(types, Op::Seg(Box::new(map)), certs)
}

/// The shape is not checked.
pub fn generate(
    shape: &[Atom],
    certs: &[Var],
    element: impl FnOnce(&[Atom]) -> Vec<Atom>,
) -> Tensor {
    let indices = indices(shape);
    let body = trace::body(|| element(&atoms(&indices)));
    Tensor::new(shape, bind_map(nest(&indices, shape, body), certs))
}

pub fn map(tensor: &Tensor, change: impl FnOnce(&[Atom]) -> Vec<Atom>) -> Tensor {
    generate(&tensor.shape, &[], |index| change(&tensor.read(index)))
}

/// Applies `work` to each vector along the last axis. Its results' sizes must be the same for all.
pub fn map_lanes(tensor: &Tensor, work: impl FnOnce(&Tensor) -> Vec<Tensor>) -> Vec<Tensor> {
    stack(&tensor.shape[..tensor.last_axis()], Vec::new(), |index| work(&tensor.row(index, &[])))
}

/// The rows that `make` gives at each index of `outer`, which is not checked.
pub fn stack(
    outer: &[Atom],
    mut certs: Vec<Var>,
    make: impl FnOnce(&[Atom]) -> Vec<Tensor>,
) -> Vec<Tensor> {
    if outer.is_empty() {
        return make(&[]);
    }
    let indices = indices(outer);
    let (mut stmts, mut rows) = scoped(|| make(&atoms(&indices)));
    let is_inside = |size: &Atom| size.as_var().is_some_and(|var| var >= indices[0]);
    let mut varying: Vec<Atom> = sizes_of(&rows).into_iter().filter(is_inside).collect();
    if !varying.is_empty() {
        let hoisted = hoist_arithmetic(&mut stmts, indices[0]);
        varying.retain(|size| !hoisted.contains(&size.array()));
    }
    if !varying.is_empty() {
        let body = Body { stmts: stmts.clone(), results: varying.clone() };
        let sizes = sizes_of_first(outer, &Lambda { params: indices.clone(), body });
        let settled =
            |size: &Atom| varying.iter().position(|it| it == size).map_or(*size, |at| sizes[at]);
        let conformed = |row: &Tensor| {
            let shape: Vec<Atom> = row.shape.iter().map(settled).collect();
            conform(row, &shape, "The rows of an array have different shapes: {} and {}.")
        };
        let (checks, regular) = scoped(|| rows.iter().map(conformed).collect());
        stmts.extend(checks);
        rows = regular;
    }
    // The body checks these sizes too, but only after the result has been allocated.
    certs.extend(require_shape(&sizes_of(&rows)));
    let body = Body { stmts, results: leaves_of(&rows) };
    let mut arrays = with_leaves(&rows, &bind_map(nest(&indices, outer, body), &certs));
    arrays.iter_mut().for_each(|array| array.shape = [outer, &array.shape].concat());
    arrays
}

fn sizes_of(tensors: &[Tensor]) -> Vec<Atom> {
    tensors.iter().flat_map(|tensor| tensor.shape.iter().copied()).collect()
}

/// Moves out the arithmetic that needs no variable from `first` on, and gives what that binds.
fn hoist_arithmetic(stmts: &mut Vec<Stmt>, first: Var) -> VarSet {
    let mut hoisted = VarSet::default();
    let invariant = stmts.extract_if(.., |stmt| {
        let Op::Prim(_, _, args) = &stmt.op else { return false };
        let mut operands = args.iter().filter_map(|arg| arg.as_var());
        stmt.certs.is_empty()
            && operands.all(|var| var < first || hoisted.contains(&var))
            && hoisted.insert(stmt.results[0])
    });
    emit(invariant.collect());
    hoisted
}

/// What `sizes` gives at the first index, or zeros if there is none.
fn sizes_of_first(outer: &[Atom], sizes: &Lambda) -> Vec<Atom> {
    let has_rows = all(outer.iter().map(|&size| lt(0, size)));
    let zeros = |count| vec![0.into(); count];
    choose(has_rows, || apply(sizes, &zeros(outer.len())), || zeros(sizes.body.results.len()))
}

/// Joins the vectors that `piece` gives at each index below `count`.
pub fn flat_map(count: Atom, piece: impl FnOnce(Atom) -> Tensor) -> Tensor {
    let index = var(Type::SIZE);
    let (stmts, piece) = scoped(|| piece(index.into()));
    let body = Body { stmts, results: [&piece.shape[..], &piece.leaves].concat() };
    let joined = Tensor::fresh(&piece.elements(), &[var(Type::SIZE).into()]);
    let seg = SegOp { fold: Fold::Concat(piece.leaves.len()), ..SegOp::map(index, count, body) };
    let results = vars(&[&joined.shape[..], &joined.leaves].concat());
    trace::push(results, Op::Seg(Box::new(seg)), &[]);
    joined
}
