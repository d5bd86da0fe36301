//! Prints the accesses that go through transposed tiles.

use kenaz_ir::{Atom, Memory, Op, Stmt, Var};

use super::Vectoriser;
use crate::c::{Sequential, emit, emit_open, text};
use crate::cpu::transposed::{Group, Walk, Walks, walker};

/// A C array with a part for each copy, and the row that it mirrors.
struct Tile<'t> {
    name: &'t str,
    buffer: Var,
    /// Of the present statement, whose element is the tile's vector number `offset`.
    index: Atom,
    offset: &'t str,
    step: i64,
}

impl Vectoriser<'_, '_> {
    pub(super) fn declare_tile(&mut self, buffer: Var) -> String {
        let (name, ty) = (self.out().fresh("tile"), self.element(buffer));
        let size = format!("[{}][KZ_TILE * KZ_LANES]", self.copies);
        emit!(self, "kz_{ty} {name}{size} __attribute__((aligned(64)));");
        name
    }

    /// Prints a loop, with a tile for each of its walks.
    pub(super) fn with_walks(&mut self, walks: Walks, print: impl FnOnce(&mut Self)) {
        let mut outer = self.walks.clone();
        for (walker, walk) in walks {
            let tile = self.declare_tile(walk.buffer);
            self.walks.insert(walker, (tile, walk));
        }
        print(self);
        std::mem::swap(&mut self.walks, &mut outer);
    }

    /// Prints the statement if it is a walk of a loop around it, and says so.
    pub(super) fn walk(&mut self, stmt: &Stmt) -> bool {
        let Some((name, walk)) = walker(stmt).and_then(|var| self.walks.get(&var)).cloned() else {
            return false;
        };
        let Walk { counter, bound, step, .. } = walk;
        let (offset, bound) = (format!("({counter} & (KZ_TILE - 1))"), text::atom(bound));
        let fill = (format!("{offset} == 0"), format!("kz_min_i64(KZ_TILE, {bound} - {counter})"));
        let drain = (
            format!("{offset} == KZ_TILE - 1 || {counter} == {bound} - 1"),
            offset.clone() + " + 1",
        );
        self.through_tile(stmt, &name, &offset, step, [Some(fill), Some(drain)]);
        true
    }

    /// The first member of a group fills its tile, or the last one drains it.
    pub(super) fn member(&mut self, stmt: &Stmt, group: &Group, rank: usize, tile: &str) {
        let count = group.members.len();
        let moves = [0, count - 1].map(|at| (rank == at).then(|| ("1".into(), count.to_string())));
        self.through_tile(stmt, tile, &group.members[rank].1.to_string(), 1, moves);
    }

    /// `fill` and `drain` are C expressions: when the tile moves, and how many vectors of it.
    fn through_tile(
        &mut self,
        stmt: &Stmt,
        name: &str,
        offset: &str,
        step: i64,
        [fill, drain]: [Option<(String, String)>; 2],
    ) {
        let place = |copy: usize| format!("{name}[{copy}] + {offset} * KZ_LANES");
        match stmt.op {
            Op::Memory(Memory::Load(buffer, index)) => {
                self.move_tile("read", &Tile { name, buffer, index, offset, step }, fill);
                let ty = self.element(buffer);
                let values = self.each(|copy| format!("kzv_load_{ty}({})", place(copy)));
                self.define(stmt.results[0], &values);
            }
            Op::Memory(Memory::Store(buffer, index, value)) => {
                for (copy, value) in self.vectors(value).iter().enumerate() {
                    emit!(self, "kzv_store_{}({}, {value});", self.element(buffer), place(copy));
                }
                self.move_tile("write", &Tile { name, buffer, index, offset, step }, drain);
            }
            _ => unreachable!("only loads and stores go through tiles"),
        }
    }

    fn move_tile(&mut self, verb: &str, tile: &Tile, when: Option<(String, String)>) {
        let Some((condition, count)) = when else { return };
        let &Tile { name, buffer, index, offset, step } = tile;
        let (bits, stride) = (8 * self.element(buffer).bytes(), self.stride(index));
        emit_open!(self, "if ({condition})");
        for copy in 0..self.copies {
            let start = format!("{} - {step} * {offset}", self.first_lane(index, copy));
            let (row, mask) = (self.cpu.element(buffer, &start), self.mask(copy).to_string());
            let rest = format!("{stride}, {count}, {step}, {mask}");
            emit!(self, "kzv_{verb}_tile_u{bits}({name}[{copy}], &{row}, {rest});");
        }
        self.out().close();
    }
}
