//! Makes the versions of a nest, and the thresholds between them.

use kenaz_base::PrimType;
use kenaz_ir::{Atom, Body, Builder, Flattening, Fold, Op, Tables, Threshold, Type, Var, Version};

use super::choose::{self, Inside};
use super::{Work, blocks, distribute, kernel};
use crate::edit::atoms;

pub(super) fn parallelise(b: &mut Builder, work: Work) -> Vec<Var> {
    let wishes = b.attributes.flattening;
    let inside = match choose::inside(&work, b.tables) {
        _ if b.attributes.sequential_inner => Inside::Nothing,
        inside => inside,
    };
    let version = match inside {
        Inside::Nothing => return kernel(b, work),
        // A block is small, so it needs all the parallelism that there is.
        Inside::Irregular if work.nest.in_block => return kernel(b, work),
        _ if work.nest.in_block => flat(b, &work, wishes).unwrap_or_else(|| threads(b, &work)),
        _ if wishes.only_blocks => only_blocks(b, &work),
        Inside::Flat => flat(b, &work, wishes).unwrap_or_else(|| threads(b, &work)),
        Inside::Regular | Inside::Irregular => all_versions(b, &work, inside),
    };
    b.stmts.extend(version.stmts);
    version.results.into_iter().map(Atom::array).collect()
}

fn all_versions(b: &mut Builder, work: &Work, inside: Inside) -> Body {
    let (wishes, folds) = (b.attributes.flattening, !matches!(work.fold, Fold::None));
    // What is left of a fold is a map of the same width, which need not be offered threads again.
    let for_rest = Flattening { no_threads: true, ..wishes };
    let flat = (inside == Inside::Regular || folds).then(|| flat(b, work, for_rest)).flatten();
    let has_blocks = !wishes.no_blocks
        && blocks::is_possible(work, b.tables)
        && blocks::has_width(&work.body)
        && !flat.as_ref().is_some_and(|flat| beats_blocks(flat, work, b.tables));
    let rest = match flat {
        Some(flat) if has_blocks => {
            let blocks = in_blocks(b, work);
            either(b, work, Version::Blocks, blocks, flat)
        }
        Some(flat) => flat,
        None if !has_blocks => return threads(b, work),
        None if wishes.no_threads => {
            let threads = threads(b, work);
            return blocks_if_they_fit(b, work, threads);
        }
        None => in_blocks(b, work),
    };
    if wishes.no_threads {
        return rest;
    }
    let threads = threads(b, work);
    either(b, work, Version::Threads, threads, rest)
}

/// Another version stays, for sizes that do not fit a block.
fn only_blocks(b: &mut Builder, work: &Work) -> Body {
    if blocks::is_possible(work, b.tables) {
        let otherwise = flat(b, work, Flattening::default()).unwrap_or_else(|| threads(b, work));
        return blocks_if_they_fit(b, work, otherwise);
    }
    flat(b, work, b.attributes.flattening).unwrap_or_else(|| threads(b, work))
}

fn threads(b: &mut Builder, work: &Work) -> Body {
    b.body(|b| atoms(&kernel(b, work.clone())))
}

fn in_blocks(b: &mut Builder, work: &Work) -> Body {
    b.body(|b| atoms(&blocks::blocks(b, work.clone())))
}

/// It binds the work's own variables, so there can be only one. A fold passes `wishes` to its map.
fn flat(b: &mut Builder, work: &Work, wishes: Flattening) -> Option<Body> {
    let (place, mut possible) = ((b.origin, b.attributes), true);
    b.attributes.flattening = wishes;
    let body = b.body(|b| {
        let results = distribute::distribute(b, work.clone());
        possible = results.is_some();
        atoms(&results.unwrap_or_default())
    });
    (b.origin, b.attributes) = place;
    possible.then_some(body)
}

/// A lone segmented operation, with scalar code around it, leaves blocks nothing to keep in shared
/// memory. And it sizes its teams of threads at the launch.
fn beats_blocks(flat: &Body, work: &Work, tables: &Tables) -> bool {
    let mut segmented = 0;
    for stmt in &flat.stmts {
        match &stmt.op {
            Op::Seg(seg) => segmented += usize::from(seg.space.len() > work.nest.axes.len()),
            op if !op.bodies().is_empty() => return false,
            _ => {}
        }
    }
    segmented <= 1 && !choose::has_recurrence(&work.body, tables)
}

fn either(b: &mut Builder, work: &Work, version: Version, first: Body, rest: Body) -> Body {
    b.body(|b| {
        let (outer, inner) = (b.product(&work.nest.sizes()), blocks::inner_parallelism(b, work));
        let rows = choose::walked_rows(work, b.tables).into_iter();
        let row = rows.fold(0.into(), |longest, row| b.max(longest, row));
        branch(b, work, Threshold { version, outer, inner, row }, first, rest)
    })
}

fn blocks_if_they_fit(b: &mut Builder, work: &Work, otherwise: Body) -> Body {
    let blocks = in_blocks(b, work);
    b.body(|b| {
        let (outer, none) = (b.product(&work.nest.sizes()), Atom::from(0));
        let threshold = Threshold { version: Version::Blocks, outer, inner: none, row: none };
        branch(b, work, threshold, blocks, otherwise)
    })
}

fn branch(b: &mut Builder, work: &Work, threshold: Threshold, yes: Body, no: Body) -> Vec<Atom> {
    let taken = b.bind(Type::Scalar(PrimType::Bool), Op::Threshold(threshold));
    atoms(&b.bind_all(work.types.clone(), Op::If(taken.into(), yes.into(), no.into())))
}
