//! Writes at computed indices.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Op, Operator, SegOp, Target, Type, Var};

use super::checks::{check, out_of_bounds};
use super::layout::crop;
use super::maps::{generate, indices, nest};
use super::monoid::Monoid;
use super::scalar::{cast, in_bounds, not, or, select, sub};
use super::scan::running;
use super::tensor::Tensor;
use super::trace::{self, atoms, bind_all, push, types_of, var, vars};

/// Where to write, what, and the checks that must have held. Out of bounds, nothing is written.
pub type Write = (Vec<Atom>, Vec<Atom>, Vec<Var>);

/// A write that is dropped unless it is `wanted`, and is otherwise an error out of bounds.
pub fn checked(wanted: Atom, index: &[Atom], value: Vec<Atom>, shape: &[Atom]) -> Write {
    let certs = check(or(not(wanted), in_bounds(index, shape)), out_of_bounds(index, shape));
    ([&[select(wanted, index[0], -1)], &index[1..]].concat(), value, certs)
}

/// A copy of `base`, with one write for each index of `space`.
pub fn scatter(
    base: &Tensor,
    monoid: Option<&Monoid>,
    space: &[Atom],
    write: impl FnOnce(&[Atom]) -> Write,
) -> Tensor {
    let lift = |value: Vec<Atom>| monoid.map_or(value.clone(), |monoid| monoid.lift(&value));
    let flags = lift(Vec::new());
    let mut arrays = base.leaves.clone();
    if !flags.is_empty() {
        arrays.splice(0..0, generate(&base.shape, &[], |_| flags.clone()).leaves);
    }
    let operator = monoid.map(|monoid| Operator { commutative: true, ..monoid.operator() });
    let (handle, counters) = (var(Type::Accumulator), indices(space));
    let body = trace::body(|| {
        let (indices, value, certs) = write(&atoms(&counters));
        push(Vec::new(), Op::Write { handle, indices, values: lift(value) }, &certs);
        Vec::new()
    });
    let targets = vec![Target { handle, arrays: vars(&arrays), operator, window: None }];
    let seg = SegOp { targets, ..nest(&counters, space, body) };
    let mut written = bind_all(types_of(&arrays), Op::Seg(Box::new(seg)), &[]);
    Tensor::new(&base.shape, written.split_off(flags.len()))
}

/// The elements of a vector whose flags are true.
pub fn compact(vector: &Tensor, flags: &Tensor) -> Tensor {
    let room = vector.bind_each(&vector.shape, &[], |_| Op::Scratch);
    let sum = Monoid::of(PrimOp::Add, PrimType::I64).operator();
    let (total, counts) =
        running(sum, vector.last_size(), |at| vec![cast(flags.read(&[at])[0], PrimType::I64)]);
    let kept = scatter(&room, None, &vector.shape, |at| {
        let place = select(flags.read(at)[0], sub(counts.read(at)[0], 1), -1);
        (vec![place], vector.read(at), Vec::new())
    });
    crop(&kept, &total)
}
