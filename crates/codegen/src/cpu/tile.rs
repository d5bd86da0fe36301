//! Tiles a map of a map of a loop, such as a matrix product, for registers and cache.
//!
//! The lanes go across the columns. Each vector of columns first packs what its loop reads whatever
//! the row, and then runs a block of rows over that panel, a few rows at a time.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{
    Atom, Axis, Body, Builder, Fold, Level, Loop, LoopForm, Memory, Op, Origin, Program, SegOp,
    Stmt, Substitution, Tables, Type, Var, VarSet,
};

use super::jam::jam;
use crate::plan::remove_dead_code;

const ROWS_AT_A_TIME: i64 = 4;
const ROWS_IN_A_BLOCK: i64 = 128;
/// So few columns may all be one task, and then only the rows can be shared out.
const FEW_COLUMNS: i64 = 32;
/// Each time that the result has this many elements, blocks can be taller and still fill the threads.
const ELEMENTS_TO_GROW: i64 = 1 << 20;
const MOST_GROWTH: i64 = 4;
/// A longer body has enough to do between its loads, and would not fit the registers.
const LONGEST_BODY: usize = 120;

/// Gives the origins of the nests that it tiled.
pub fn tile(program: &mut Program) -> Vec<Origin> {
    let mut tiled = Vec::new();
    for function in program.functions.values_mut() {
        tile_in(&mut function.body, &mut program.tables, &mut tiled);
    }
    tiled
}

fn tile_in(body: &mut Body, tables: &mut Tables, tiled: &mut Vec<Origin>) {
    for mut stmt in std::mem::take(&mut body.stmts) {
        let mut b = Builder::new(tables, stmt.origin);
        if tile_nest(&mut stmt, &mut b) {
            body.stmts.extend(b.stmts);
            tiled.push(stmt.origin);
        } else {
            stmt.op.bodies_mut().into_iter().for_each(|inner| tile_in(inner, tables, tiled));
        }
        body.stmts.push(stmt);
    }
}

/// Statements that must precede the nest go to the builder.
fn tile_nest(stmt: &mut Stmt, b: &mut Builder) -> bool {
    let Op::Seg(seg) = &mut stmt.op else { return false };
    let [.., row, column] = seg.space[..] else { return false };
    // The last row may run twice, which only stores to memory that it does not read can bear.
    let (mut size, outside) = (0, seg.body.free_vars(b.tables));
    let (mut loaded, mut stored) = (VarSet::default(), VarSet::default());
    let has_effects = seg.body.any(&mut |stmt| {
        size += 1;
        match stmt.op {
            Op::Memory(Memory::Load(buffer, _)) => loaded.extend([buffer]),
            Op::Memory(Memory::Store(buffer, ..)) => stored.extend([buffer]),
            Op::Write { .. } | Op::Call(..) | Op::Trace(..) => return true,
            Op::Memory(Memory::Trace { .. }) => return true,
            _ => {}
        }
        false
    });
    let resists = has_effects || loaded.intersection(&stored).any(|both| outside.contains(both));
    let is_small = |axis: Axis| axis.size.as_i64().is_some_and(|size| size < 2 * ROWS_AT_A_TIME);
    if resists
        || size > LONGEST_BODY
        || !matches!(seg.fold, Fold::None)
        || is_small(row)
        || is_small(column)
    {
        return false;
    }
    let mut panels = Vec::new();
    let packing = b.body(|b| {
        pack_panels(&mut seg.body, row.index, column.index, b, &mut panels);
        Vec::new()
    });
    if panels.is_empty() {
        return false;
    }
    let block = b.tables.var(Type::SIZE);
    let height = block_height(b, row.size, column.size);
    let blocks = divide_up(b, row.size, height);
    seg.body = b.body(|b| {
        b.stmts.extend(packing.stmts);
        rows_of_block(b, &seg.body, row, block, height);
        for panel in panels {
            b.push(Vec::new(), Op::Memory(Memory::Release(panel)), Vec::new());
        }
        Vec::new()
    });
    seg.body.walk_mut(&mut |stmt| {
        if let Op::Seg(inner) = &mut stmt.op
            && inner.level == Level::Parallel
        {
            inner.level = Level::Sequential;
        }
    });
    remove_dead_code(&mut seg.body);
    let position = seg.space.len() - 2;
    seg.space[position] = Axis { index: block, size: blocks };
    true
}

fn divide_up(b: &mut Builder, count: Atom, divisor: impl Into<Atom>) -> Atom {
    let divisor = divisor.into();
    let spare = b.sub(divisor, 1);
    let padded = b.add(count, spare);
    b.prim(PrimOp::Quot, PrimType::I64, &[padded, divisor])
}

/// A narrow nest has two blocks at least. A large one has tall blocks, which pack less often.
fn block_height(b: &mut Builder, rows: Atom, columns: Atom) -> Atom {
    let steps = divide_up(b, rows, 2 * ROWS_AT_A_TIME);
    let (steps, is_narrow) = (b.max(steps, 1), b.le(columns, FEW_COLUMNS));
    let half = b.mul(steps, ROWS_AT_A_TIME);
    let height = b.min(half, ROWS_IN_A_BLOCK);
    let elements = b.mul(rows, columns);
    let growth = divide_up(b, elements, ELEMENTS_TO_GROW);
    let growth = b.min(growth, MOST_GROWTH);
    let growth = b.max(growth, 1);
    let tall = b.mul(growth, ROWS_IN_A_BLOCK);
    b.select(is_narrow, height, tall)
}

fn rows_of_block(b: &mut Builder, body: &Body, row: Axis, block: Var, height: Atom) {
    let first = b.mul(block, height);
    let (left, last) = (b.sub(row.size, first), b.sub(row.size, 1));
    let count = b.min(left, height);
    let (counter, bound) = (b.tables.var(Type::SIZE), divide_up(b, count, ROWS_AT_A_TIME));
    let body = b.body(|b| {
        let skipped = b.mul(counter, ROWS_AT_A_TIME);
        let top = b.add(first, skipped);
        let rows: Vec<Atom> = (0..ROWS_AT_A_TIME)
            .map(|offset| {
                let row = b.add(top, offset);
                b.min(row, last)
            })
            .collect();
        let jammed = jam(body, row.index, &rows, b.tables);
        b.stmts.extend(jammed);
        Vec::new()
    });
    let repeat =
        Loop { params: Vec::new(), init: Vec::new(), form: LoopForm::For { counter, bound }, body };
    b.push(Vec::new(), Op::Loop(Box::new(repeat)), Vec::new());
}

/// Arithmetic that can be repeated before the rows start, and which of it depends on the column.
#[derive(Clone)]
struct Movable {
    known: VarSet,
    by_column: VarSet,
    stmts: Vec<Stmt>,
}

impl Movable {
    fn knows(&self, atom: Atom) -> bool {
        atom.as_var().is_none_or(|var| self.known.contains(&var))
    }

    fn note(&mut self, stmt: &Stmt) {
        if let Op::Prim(_, _, args) = &stmt.op
            && args.iter().all(|&arg| self.knows(arg))
        {
            self.known.insert(stmt.results[0]);
            if args.iter().any(|arg| arg.as_var().is_some_and(|var| self.by_column.contains(&var)))
            {
                self.by_column.insert(stmt.results[0]);
            }
            self.stmts.push(stmt.clone());
        }
    }
}

fn can_fail(stmt: &Stmt) -> bool {
    stmt.any(&mut |stmt| matches!(stmt.op, Op::Assert(_)))
}

/// Redirects to a panel each load that every row is sure to make, in the same loop, at an index
/// that depends on the column.
fn pack_panels(body: &mut Body, row: Var, column: Var, b: &mut Builder, panels: &mut Vec<Var>) {
    let mut known = body.free_vars(b.tables);
    known.swap_remove(&row);
    let outside = known.clone();
    let mut movable =
        Movable { known, by_column: [column].into_iter().collect(), stmts: Vec::new() };
    for stmt in &mut body.stmts {
        movable.note(stmt);
        if can_fail(stmt) {
            return;
        }
        let inner = match &mut stmt.op {
            Op::Seg(seg) if seg.space.len() == 1 => Some((seg.last_axis(), &mut seg.body)),
            Op::Loop(repeat) => match repeat.form {
                LoopForm::For { counter, bound } if b.tables.element(bound) == PrimType::I64 => {
                    Some((Axis { index: counter, size: bound }, &mut repeat.body))
                }
                _ => None,
            },
            _ => None,
        };
        if let Some((axis, inner)) = inner
            && axis.size.as_var().is_none_or(|size| size != column && outside.contains(&size))
        {
            pack_loop(axis, inner, movable.clone(), b, panels);
        }
    }
}

fn pack_loop(
    axis: Axis,
    body: &mut Body,
    mut movable: Movable,
    b: &mut Builder,
    panels: &mut Vec<Var>,
) {
    movable.known.insert(axis.index);
    for stmt in &mut body.stmts {
        movable.note(stmt);
        let Op::Memory(Memory::Load(buffer, Atom::Var(index))) = stmt.op else { continue };
        if !movable.known.contains(&buffer) || !movable.by_column.contains(&index) {
            continue;
        }
        let length = b.max(axis.size, 0);
        let panel = b.bind(b.tables.type_of(buffer), Op::Memory(Memory::Alloc(vec![length])));
        let mut names = Substitution::default();
        let counter = names.rebind(axis.index, b.tables);
        let fill = b.body(|b| {
            for stmt in movable.stmts.iter().chain([&*stmt]) {
                b.stmts.push(names.copy_stmt(stmt, b.tables));
            }
            let store = Memory::Store(panel, counter.into(), names.atom(stmt.results[0]));
            b.push(Vec::new(), Op::Memory(store), Vec::new());
            Vec::new()
        });
        let fill = SegOp { level: Level::Sequential, ..SegOp::map(counter, length, fill) };
        b.push(Vec::new(), Op::Seg(Box::new(fill)), Vec::new());
        stmt.op = Op::Memory(Memory::Load(panel, axis.index.into()));
        panels.push(panel);
    }
}
