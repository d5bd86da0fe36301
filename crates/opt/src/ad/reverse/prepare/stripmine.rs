//! Nests a loop, so that reverse mode saves a root of the number of its states.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{Atom, Builder, Lambda, Loop, LoopForm, Op, Substitution, Type, Var};

use crate::edit::atoms;

/// A loop of about the `depth`th root of the trips, around a loop for the rest of the depth.
pub(super) fn stripmine(b: &mut Builder, repeat: &Loop, depth: u8) -> Vec<Atom> {
    let LoopForm::For { counter, bound } = repeat.form else { unreachable!("it counts its trips") };
    let bound = b.convert(bound, PrimType::I64);
    let (trips, at_least_one) = (b.max(bound, 0), b.max(bound, 1));
    let real = b.convert(at_least_one, PrimType::F32);
    let exponent = Scalar::from_float(PrimType::F32, 1.0 - 1.0 / f64::from(depth));
    let root = b.prim(PrimOp::Pow, PrimType::F32, &[real, exponent.into()]);
    let root = b.convert(root, PrimType::I64);
    let strip = b.max(root, 1);
    let whole = b.prim(PrimOp::Quot, PrimType::I64, &[trips, strip]);
    let strips = b.add(whole, 1);
    b.attributes.stripmine = 0;
    count_up(b, repeat, strips, &repeat.init, |b, outer, state| {
        let start = b.mul(outer, strip);
        let left = b.sub(trips, start);
        let length = b.min(strip, left);
        b.attributes.stripmine = depth - 1;
        let last = count_up(b, repeat, length, state, |b, inner, state| {
            let trip = b.add(start, inner);
            let args = [state, &[b.convert(trip, b.tables.element(counter))]].concat();
            let params = [&repeat.params[..], &[counter]].concat();
            b.apply(&Lambda { params, body: repeat.body.clone() }, &args)
        });
        b.attributes.stripmine = 0;
        last
    })
}

/// A counting loop with the same kind of state as `model`.
fn count_up(
    b: &mut Builder,
    model: &Loop,
    bound: Atom,
    init: &[Atom],
    step: impl FnOnce(&mut Builder, Atom, &[Atom]) -> Vec<Atom>,
) -> Vec<Atom> {
    let [params, results]: [Vec<Var>; 2] = [(); 2].map(|()| {
        let mut renaming = Substitution::default();
        model.params.iter().map(|&param| renaming.rebind(param, b.tables)).collect()
    });
    let counter = b.tables.var(Type::SIZE);
    let body = b.body(|b| step(b, counter.into(), &atoms(&params)));
    let repeat = Loop { params, init: init.to_vec(), form: LoopForm::For { counter, bound }, body };
    b.push(results.clone(), Op::Loop(Box::new(repeat)), Vec::new());
    atoms(&results)
}
