//! Decides which nests are flattened, and measures their rows to choose a version at run time.

use kenaz_base::PrimType;
use kenaz_ir::{
    Atom, Body, Builder, Fold, Lambda, Op, SegOp, Stmt, Substitution, Tables, Threshold, Type,
    VarSet, Version,
};

use super::calls::Functions;
use crate::edit::{guard, needed_by, on_sizes};
use crate::inspect::repeats;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    OnlyFlat,
    AtRunTime,
}

/// `None` leaves the nest to the regular versions.
pub fn choose(stmt: &Stmt, functions: &Functions, tables: &Tables) -> Option<Choice> {
    let Op::Seg(seg) = &stmt.op else { return None };
    if stmt.any(&mut |stmt| matches!(stmt.op, Op::Trace(..))) {
        return None;
    }
    if functions.is_called_by(stmt) || matches!(seg.fold, Fold::Concat(_)) {
        return Some(Choice::OnlyFlat);
    }
    let (attributes, wishes) = (stmt.attributes, stmt.attributes.flattening);
    if attributes.sequential
        || attributes.sequential_inner
        || wishes.only_blocks
        || wishes.only_regular
    {
        return None;
    }
    let only_flat = wishes.no_threads && wishes.no_blocks;
    let varying = varying(seg, tables);
    let varies = |atom: Atom| atom.as_var().is_some_and(|var| varying.contains(&var));
    let is_irregular = seg.body.any(&mut |inner| match &inner.op {
        Op::Seg(inner_seg) => !inner.attributes.sequential && varies(inner_seg.last_axis().size),
        // Blocks serve these well, so they are flattened only on request.
        Op::If(..) | Op::Loop(_) if only_flat => {
            let control = match &inner.op {
                Op::If(condition, ..) => varies(*condition),
                Op::Loop(repeat) => {
                    !matches!(repeat.form, kenaz_ir::LoopForm::For { bound, .. } if !varies(bound))
                }
                _ => false,
            };
            control && functions.has_width(inner, tables)
        }
        _ => false,
    });
    is_irregular.then_some(if only_flat { Choice::OnlyFlat } else { Choice::AtRunTime })
}

/// What may differ between the iterations of the nest, or of those inside it.
fn varying(seg: &SegOp, tables: &Tables) -> VarSet {
    let mut varying: VarSet = seg.space.iter().map(|axis| axis.index).collect();
    seg.body.walk(&mut |stmt| {
        varying.extend(stmt.op.binders());
        let mut varies = !matches!(stmt.op, Op::Prim(..) | Op::Atom(_) | Op::Assert(_));
        varies = varies || stmt.free_vars(tables).iter().any(|var| varying.contains(var));
        varying.extend(stmt.results.iter().filter(|_| varies));
    });
    varying
}

/// Binds the nest's results to those of itself or of its flat version.
pub fn branch(b: &mut Builder, nest: Stmt, flat: Body) {
    let Op::Seg(seg) = &nest.op else { unreachable!("a nest starts with a combinator") };
    let (outer, (row, sum)) = (seg.last_axis().size, measure(b, seg));
    guard(&mut b.stmts, &nest.certs);
    let count = b.max(outer, 1);
    let inner = b.prim(kenaz_base::PrimOp::Quot, PrimType::I64, &[sum, count]);
    let threshold = Threshold { version: Version::Rows, outer, inner, row };
    let taken = b.bind(Type::Scalar(PrimType::Bool), Op::Threshold(threshold));
    let as_it_is = Body { results: crate::edit::atoms(&nest.results), stmts: vec![nest.clone()] };
    let as_it_is = Substitution::default().copy_body(&as_it_is, b.tables);
    b.push(nest.results, Op::If(taken.into(), as_it_is.into(), flat.into()), nest.certs);
}

/// The longest inner size of any iteration, and the sum of each one's longest. Only sizes that an
/// iteration finds in a few steps count, and without one that varies both are -1.
fn measure(b: &mut Builder, seg: &SegOp) -> (Atom, Atom) {
    let (varying, stmts) = (varying(seg, b.tables), &seg.body.stmts);
    let needs = |size: Atom| needed_by(stmts, &mut size.as_var().into_iter().collect(), b.tables);
    let is_quick = |size: Atom| {
        stmts.iter().zip(needs(size)).all(|(it, needed)| !needed || !it.any(&mut is_dear))
    };
    let sizes = stmts.iter().filter_map(|stmt| match &stmt.op {
        Op::Seg(inner) => Some(inner.last_axis().size),
        _ => None,
    });
    let sizes: Vec<Atom> = sizes.filter(|&size| is_quick(size)).collect();
    let mut wanted: VarSet = sizes.iter().filter_map(|size| size.as_var()).collect();
    if wanted.is_disjoint(&varying) {
        return ((-1).into(), (-1).into());
    }
    let needed = needed_by(stmts, &mut wanted, b.tables);
    let body = b.body(|b| {
        b.stmts.extend(stmts.iter().zip(needed).filter(|pair| pair.1).map(|pair| pair.0.clone()));
        vec![sizes.iter().fold(0.into(), |longest, &size| b.max(longest, size)); 2]
    });
    let axis = seg.last_axis();
    let row =
        Substitution::default().copy_lambda(&Lambda { params: vec![axis.index], body }, b.tables);
    let operators = vec![on_sizes(b, |b, x, y| b.max(x, y)), on_sizes(b, |b, x, y| b.add(x, y))];
    let fold = Fold::Reduce { operators, finish: Lambda::default() };
    let seg = SegOp { fold, ..SegOp::map(row.params[0], axis.size, row.body) };
    let totals = b.bind_all([Type::SIZE, Type::SIZE], Op::Seg(Box::new(seg)));
    (totals[0].into(), totals[1].into())
}

fn is_dear(stmt: &Stmt) -> bool {
    repeats(stmt)
        || matches!(stmt.op, Op::Write { .. } | Op::Update { .. } | Op::Copy(_) | Op::Scratch)
}
