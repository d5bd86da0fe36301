//! Keeps a scalar on the device if only kernels use it, so that the host need not wait for it.
//!
//! The total of a reduction, or an element that is read, then becomes an array of one element. Each
//! kernel reads that, and repeats the arithmetic that lay between.

use kenaz_ir::{
    Atom, Axis, Body, Builder, Fold, Level, Op, SegOp, Step, Stmt, Substitution, Tables, Type, Var,
    VarSet, View,
};

use super::nest::Nest;
use crate::edit::builder_at;

pub fn keep_on_device(body: &mut Body, tables: &mut Tables) {
    let mut on_host = VarSet::default();
    find_host_values(body, Place::Host, tables, &mut on_host);
    rewrite(body, &on_host, Nest::default(), tables);
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Host,
    Kernel,
}

fn is_kernel(op: &Op) -> bool {
    matches!(op, Op::Seg(seg) if matches!(seg.level, Level::Parallel | Level::Blocks))
}

fn is_arithmetic(stmt: &Stmt, tables: &Tables) -> bool {
    matches!(stmt.op, Op::Prim(..) | Op::Atom(_)) && tables.shape(stmt.results[0]).is_empty()
}

/// The host needs what its own statements use, and all sizes, even those inside kernels.
fn find_host_values(body: &Body, place: Place, tables: &Tables, found: &mut VarSet) {
    if place == Place::Host {
        found.extend(body.results.iter().filter_map(|result| result.as_var()));
    }
    for stmt in body.stmts.iter().rev() {
        let bound = stmt.results.iter().chain(stmt.op.binders());
        found.extend(bound.flat_map(|&var| tables.shape(var)).filter_map(|size| size.as_var()));
        let bodies = stmt.op.bodies();
        for (position, inner) in bodies.iter().enumerate() {
            let is_operator = matches!(&stmt.op, Op::Seg(seg)
                if position > 0 && (position + 1 < bodies.len() || matches!(seg.fold, Fold::None)));
            let inner_place =
                if is_kernel(&stmt.op) && !is_operator { Place::Kernel } else { place };
            find_host_values(inner, inner_place, tables, found);
        }
        let needs_operands = match &stmt.op {
            _ if is_arithmetic(stmt, tables) => found.contains(&stmt.results[0]),
            Op::Seg(seg) if place == Place::Kernel => {
                found.extend(seg.sizes().into_iter().filter_map(Atom::as_var));
                false
            }
            _ => place == Place::Host,
        };
        if needs_operands {
            stmt.op.for_each_operand(|atom| found.extend(atom.as_var()));
            found.extend(&stmt.certs);
        }
    }
}

/// `kept` has the statements with which a kernel gets each scalar that stays on the device.
fn rewrite(body: &mut Body, on_host: &VarSet, mut kept: Nest, tables: &mut Tables) {
    for mut stmt in std::mem::take(&mut body.stmts) {
        let stays = |vars: &[Var]| !vars.iter().any(|var| on_host.contains(var));
        let uses_kept = || stmt.free_vars(tables).iter().any(|&var| kept.varies(var));
        if is_arithmetic(&stmt, tables) && uses_kept() {
            kept.repeat(stmt, tables);
            continue;
        }
        let must_read = is_kernel(&stmt.op) && uses_kept();
        let mut b = builder_at(&stmt, tables);
        match &mut stmt.op {
            Op::Seg(seg) if seg.level != Level::Sequential => {
                if must_read {
                    read_kept(&mut seg.body, &kept, b.tables);
                    if let Fold::Scan { post, .. } = &mut seg.fold {
                        read_kept(&mut post.body, &kept, b.tables);
                    }
                }
                let is_plain = matches!(seg.fold, Fold::Reduce { .. }) && seg.space.len() == 1;
                if is_plain && stays(&stmt.results[..seg.total_count()]) {
                    let views = lift_reduction(&mut b, seg, &mut stmt.results, &mut kept);
                    body.stmts.extend([stmt].into_iter().chain(views));
                    continue;
                }
            }
            Op::Index(array, indices) if stays(&stmt.results) => {
                let ty = b.tables.type_of(stmt.results[0]).lift(&[1.into()]);
                let steps = vec![Step { axis: indices.len() - 1, stride: 1.into() }];
                let (view, element) =
                    (View { start: indices.clone(), steps }, b.tables.var(ty.clone()));
                b.push(vec![element], Op::View(*array, view), stmt.certs);
                let cell = b.bind(ty, Op::Copy(element));
                keep(&mut b, stmt.results[0], cell, &mut kept);
                body.stmts.extend(b.stmts);
                continue;
            }
            Op::Seg(_) => {}
            op => {
                for inner in op.bodies_mut() {
                    rewrite(inner, on_host, kept.clone(), b.tables);
                }
            }
        }
        body.stmts.push(stmt);
    }
}

fn keep(b: &mut Builder, scalar: Var, cell: Var, kept: &mut Nest) {
    b.push(vec![scalar], Op::Index(cell, vec![0.into()]), Vec::new());
    kept.repeat(b.stmts.pop().expect("it was just pushed"), b.tables);
}

fn read_kept(body: &mut Body, kept: &Nest, tables: &mut Tables) {
    kept.close(body, tables);
    *body = Substitution::default().copy_body(body, tables);
}

/// Makes it a reduction of one segment. Gives the statements that bind its mapped arrays again.
fn lift_reduction(
    b: &mut Builder,
    seg: &mut SegOp,
    results: &mut [Var],
    kept: &mut Nest,
) -> Vec<Stmt> {
    let (totals, mapped) = (seg.total_count(), seg.mapped().len());
    seg.space.insert(0, Axis { index: b.tables.var(Type::SIZE), size: 1.into() });
    for (position, result) in results[..totals + mapped].iter_mut().enumerate() {
        let ty = b.tables.type_of(*result).lift(&[1.into()]);
        let (rank, lifted) = (ty.rank(), b.tables.var(ty));
        if position < totals {
            keep(b, *result, lifted, kept);
        } else {
            b.push(vec![*result], Op::View(lifted, View::row(&[0.into()], rank)), Vec::new());
        }
        *result = lifted;
    }
    std::mem::take(&mut b.stmts)
}
