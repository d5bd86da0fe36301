//! Frees matrix products that are buried in the body of a larger operation, so that they can be tiled.
//!
//! Fusion leaves attention, or the layers of a network, as one row at a time, which streams a whole
//! matrix through the cache for each row. Such an operation becomes a loop over blocks of rows, and
//! within a block each product is a perfect nest of its own. Only a block's rows are ever stored.

mod find;
mod split;

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Axis, Body, Builder, Loop, LoopForm, Op, Program, Stmt, Tables, Type, Var};

use crate::concat::place;
use crate::edit::{atoms, blank, builder_at, for_each_body, guard};
use find::find_product;

/// About how many elements a block keeps for each product, so that they stay in the cache.
const BLOCK_ELEMENTS: i64 = 1 << 18;
/// A block has a multiple of this many rows, over which tiling spreads the cost of packing.
const ROWS: i64 = 128;
/// Further in, the rows are too few to be worth it.
const MAX_DEPTH: usize = 1;

pub fn expose_products(program: &mut Program) {
    let mut changed = false;
    for_each_body(program, |body, tables| changed |= expose_within(body, 0, tables));
    if changed {
        crate::simplify(program);
    }
}

fn expose_within(body: &mut Body, depth: usize, tables: &mut Tables) -> bool {
    let mut changed = false;
    for mut stmt in std::mem::take(&mut body.stmts) {
        if let Some(product) = find_product(&stmt, tables) {
            body.stmts.extend(in_blocks(stmt, product.columns, tables));
            changed = true;
            continue;
        }
        let depth = depth + usize::from(matches!(stmt.op, Op::Seg(_)));
        for inner in stmt.op.bodies_mut().into_iter().filter(|_| depth <= MAX_DEPTH) {
            changed |= expose_within(inner, depth, tables);
        }
        body.stmts.push(stmt);
    }
    changed
}

fn rows_in_a_block(builder: &mut Builder, columns: Atom) -> Atom {
    let columns = builder.max(columns, 1);
    let groups =
        builder.prim(PrimOp::Quot, PrimType::I64, &[(BLOCK_ELEMENTS / ROWS).into(), columns]);
    let groups = builder.max(groups, 1);
    builder.mul(groups, ROWS)
}

/// A loop that carries the operation's results from one block of its rows to the next.
fn in_blocks(stmt: Stmt, columns: Atom, tables: &mut Tables) -> Vec<Stmt> {
    let mut builder = builder_at(&stmt, tables);
    let Op::Seg(mut seg) = stmt.op else { unreachable!("a product lies in a combinator") };
    let (size, rows) = (seg.last_axis().size, rows_in_a_block(&mut builder, columns));
    let before_last = builder.sub(size, 1);
    let last_block = builder.prim(PrimOp::Div, PrimType::I64, &[before_last, rows]);
    let (counter, bound) = (builder.tables.var(Type::SIZE), builder.add(last_block, 1));

    let mut types: Vec<Type> =
        stmt.results.iter().map(|&var| builder.tables.type_of(var)).collect();
    let params: Vec<Var> = types.iter().map(|ty| builder.tables.var(ty.clone())).collect();
    let mapped = seg.total_count()..seg.total_count() + seg.mapped().len();
    let mut init = seg.fold.neutral();
    init.extend(types[mapped.clone()].iter().map(|ty| blank(&mut builder, ty.clone())));
    init.extend(seg.target_arrays().map(Atom::from));
    let first_guarded = builder.stmts.len() - mapped.len();
    guard(&mut builder.stmts[first_guarded..], &stmt.certs);

    let body = builder.body(|builder| {
        let first = builder.mul(counter, rows);
        let left = builder.sub(size, first);
        let (count, index) = (builder.min(left, rows), builder.tables.var(Type::SIZE));
        let whole = std::mem::replace(&mut seg.space[0], Axis { index, size: count });
        let offset = builder.body(|builder| {
            let sum = Op::Prim(PrimOp::Add, PrimType::I64, vec![first, index.into()]);
            builder.push(vec![whole.index], sum, Vec::new());
            Vec::new()
        });
        seg.body.stmts.splice(0..0, offset.stmts);
        let arrays = seg.targets.iter_mut().flat_map(|target| &mut target.arrays);
        arrays.zip(&params[mapped.end..]).for_each(|(array, &param)| *array = param);
        types[mapped.clone()].iter_mut().for_each(|ty| ty.shape_mut()[0] = count);

        let operators = seg.fold.operators().to_vec();
        let results = builder.bind_all(types, Op::Seg(seg));
        split::split_last(builder);
        let mut next = Vec::new();
        for operator in operators {
            let own = next.len()..next.len() + operator.neutral.len();
            let args = [atoms(&params[own.clone()]), atoms(&results[own])].concat();
            next.extend(builder.apply(&operator.lambda, &args));
        }
        next.extend(mapped.clone().map(|at| place(builder, params[at], first, results[at].into())));
        [next, atoms(&results[mapped.end..])].concat()
    });
    let repeat = Loop { params, init, form: LoopForm::For { counter, bound }, body };
    builder.push(stmt.results, Op::Loop(Box::new(repeat)), stmt.certs);
    builder.stmts
}
