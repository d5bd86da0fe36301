//! Turns an operation into a loop over blocks of its rows.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{
    Atom, Axis, Builder, Loop, LoopForm, Op, Operator, SegOp, Stmt, Substitution, Tables, Type, Var,
};

use super::split::split_last;
use super::sums::Sums;
use crate::concat::place;
use crate::edit::{atoms, blank, builder_at, guard};

/// About how many elements a block keeps for each product, so that they stay in the cache.
const BLOCK_ELEMENTS: i64 = 1 << 18;
/// How many times a row that a sum reads counts. It stays to the end of its block, as do those that it
/// was made from.
const SUMMED_WEIGHT: i64 = 3;
/// A block has a multiple of this many rows, over which tiling spreads the cost of packing.
const ROWS: i64 = 128;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub first: Atom,
    count: Atom,
}

impl Block {
    /// Makes the operation run over these rows only. Its axis then counts from the first of them.
    pub fn narrow(self, b: &mut Builder, seg: &mut SegOp) {
        let index = b.tables.var(Type::SIZE);
        let whole = std::mem::replace(&mut seg.space[0], Axis { index, size: self.count });
        let offset = b.body(|b| {
            let sum = Op::Prim(PrimOp::Add, PrimType::I64, vec![self.first, index.into()]);
            b.push(vec![whole.index], sum, Vec::new());
            Vec::new()
        });
        seg.body.stmts.splice(0..0, offset.stmts);
    }
}

fn rows_in_a_block(b: &mut Builder, columns: Atom, sums: &Sums) -> Atom {
    let mut width = columns;
    for array in sums.reads() {
        let row = b.tables.types[array].peel(1);
        let elements = b.product(&[row.shape(), &[SUMMED_WEIGHT.into()]].concat());
        width = b.add(width, elements);
    }
    let width = b.max(width, 1);
    let groups = b.prim(PrimOp::Quot, PrimType::I64, &[(BLOCK_ELEMENTS / ROWS).into(), width]);
    let groups = b.max(groups, 1);
    b.mul(groups, ROWS)
}

/// A loop that carries the operation's results from one block of its rows to the next, and with them
/// the sums over its rows that it takes from the later statements.
pub(super) fn in_blocks(
    stmt: Stmt,
    columns: Atom,
    later: &mut [Stmt],
    tables: &mut Tables,
) -> Vec<Stmt> {
    let mut b = builder_at(&stmt, tables);
    let Op::Seg(seg) = &stmt.op else { unreachable!("a product lies in a combinator") };
    let (sums, mut seg) = (Sums::take(&stmt, seg, later, &mut b), seg.clone());
    let (size, rows) = (seg.last_axis().size, rows_in_a_block(&mut b, columns, &sums));
    let before_last = b.sub(size, 1);
    // Without rows there is one empty block, which gives the sums their neutral elements.
    let last_block = b.prim(PrimOp::Quot, PrimType::I64, &[before_last, rows]);
    let (counter, bound) = (b.tables.var(Type::SIZE), b.add(last_block, 1));

    let carried = [stmt.results.clone(), sums.totals()].concat();
    let mut types: Vec<Type> = carried.iter().map(|&var| b.tables.type_of(var)).collect();
    let params: Vec<Var> = types.iter().map(|ty| b.tables.var(ty.clone())).collect();
    let mapped = seg.total_count()..seg.total_count() + seg.mapped().len();
    let (mut init, first_guarded) = (seg.fold.neutral(), b.stmts.len());
    init.extend(types[mapped.clone()].iter().map(|ty| blank(&mut b, ty.clone())));
    init.extend(seg.target_arrays().map(Atom::from));
    init.extend(types.drain(stmt.results.len()..).map(|ty| blank(&mut b, ty)));
    guard(&mut b.stmts[first_guarded..], &stmt.certs);

    let body = b.body(|b| {
        let first = b.mul(counter, rows);
        let left = b.sub(size, first);
        let block = Block { first, count: b.min(left, rows) };
        block.narrow(b, &mut seg);
        let arrays = seg.targets.iter_mut().flat_map(|target| &mut target.arrays);
        arrays.zip(&params[mapped.end..]).for_each(|(array, &param)| *array = param);
        types[mapped.clone()].iter_mut().for_each(|ty| ty.shape_mut()[0] = block.count);

        let operators = seg.fold.operators().to_vec();
        let results = b.bind_all(types, Op::Seg(seg));
        split_last(b);
        let mut next = apply_operators(b, &operators, &params, &results);
        next.extend(mapped.clone().map(|at| place(b, params[at], first, results[at].into())));
        next.extend(atoms(&results[mapped.end..]));
        let arrays = Substitution::of(&stmt.results, &atoms(&results));
        [next, sums.add(b, block, &arrays, &params[results.len()..])].concat()
    });
    let repeat = Loop { params, init, form: LoopForm::For { counter, bound }, body };
    b.push(carried, Op::Loop(Box::new(repeat)), stmt.certs);
    b.stmts
}

/// Combines the totals at the start of each list.
pub(super) fn apply_operators(
    b: &mut Builder,
    operators: &[Operator],
    left: &[Var],
    right: &[Var],
) -> Vec<Atom> {
    let mut totals = Vec::new();
    for operator in operators {
        let own = totals.len()..totals.len() + operator.neutral.len();
        let args = [atoms(&left[own.clone()]), atoms(&right[own])].concat();
        totals.extend(b.apply(&operator.lambda, &args));
    }
    totals
}
