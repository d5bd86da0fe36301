//! Finds a home for each array that a kernel makes.

use kenaz_ir::{Atom, Body, Level, Memory, Op, Stmt, Tables, Var, VarSet};
use rustc_hash::FxHashMap;

use crate::plan::remove_dead_code;

/// An array of at most this many elements may live in registers.
const SMALL_ARRAY: i64 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Thread,
    Block,
}

#[derive(Clone)]
pub enum Home {
    /// It has this small length, and is only ever indexed.
    Registers(i64),
    /// In a thread's part of global memory, at a place that the host computes.
    Private,
    /// In this slot of a block's shared memory.
    Shared(usize),
    /// Only the kernel knows its size, so it has as much global memory as the longest such array.
    /// `rivals` are the loop parameters that may hold an earlier one from the same statement, and
    /// there is a further place for each.
    Elastic { owner: Owner, place: usize, rivals: Vec<Var> },
}

/// A buffer, and the sizes whose product is its length.
pub type Extent = (Var, Vec<Atom>);

#[derive(Default)]
pub struct Arrays {
    pub homes: FxHashMap<Var, Home>,
    pub private: Vec<Extent>,
    /// The arrays in one slot are never needed at the same time.
    pub slots: Vec<Vec<Extent>>,
    /// For each owner, the sum of the element sizes of its elastic arrays.
    pub elastic_bytes: [usize; 2],
    /// The space of each operation that a block shares, if the host knows it.
    pub spaces: Vec<Option<Vec<Atom>>>,
    /// Computes all those sizes from what is captured.
    pub sizes: Body,
}

impl Arrays {
    pub fn of(code: &Body, captured: &VarSet, tables: &Tables) -> Arrays {
        let mut finder = Finder {
            tables,
            flows: Flows::of(code),
            known: captured.clone(),
            loop_params: Vec::new(),
            position: 0,
            slot_ends: Vec::new(),
            found: Arrays::default(),
        };
        code.stmts.iter().for_each(|stmt| finder.stmt(stmt, Owner::Thread));
        remove_dead_code(&mut finder.found.sizes);
        finder.found
    }

    pub fn is_elastic(&self) -> bool {
        self.elastic_bytes != [0, 0]
    }
}

/// Where buffers go, through branches and loops.
#[derive(Default)]
pub struct Flows {
    receivers: FxHashMap<Var, Vec<Var>>,
    /// The number, in a walk, of the last statement that mentions each variable.
    last_use: FxHashMap<Var, usize>,
}

impl Flows {
    pub fn of(code: &Body) -> Flows {
        let (mut flows, mut position) = (Flows::default(), 0);
        code.walk(&mut |stmt| {
            position += 1;
            stmt.op
                .for_each_operand(|atom| flows.last_use.extend(atom.as_var().zip(Some(position))));
            match &stmt.op {
                Op::Atom(value) => flows.add(&[*value], &stmt.results),
                Op::If(_, yes, no) => {
                    flows.add(&yes.results, &stmt.results);
                    flows.add(&no.results, &stmt.results);
                }
                Op::Loop(repeat) => {
                    for receivers in [&repeat.params, &stmt.results] {
                        flows.add(&repeat.init, receivers);
                        flows.add(&repeat.body.results, receivers);
                    }
                }
                _ => {}
            }
        });
        flows
    }

    fn add(&mut self, values: &[Atom], receivers: &[Var]) {
        for (value, &receiver) in values.iter().zip(receivers) {
            if let Some(value) = value.as_var() {
                self.receivers.entry(value).or_default().push(receiver);
            }
        }
    }

    /// The variables that may hold this buffer, itself among them.
    pub fn holders(&self, buffer: Var) -> VarSet {
        let (mut holders, mut next) = (VarSet::from_iter([buffer]), 0);
        while let Some(&holder) = holders.get_index(next) {
            holders.extend(self.receivers.get(&holder).into_iter().flatten());
            next += 1;
        }
        holders
    }
}

struct Finder<'a> {
    tables: &'a Tables,
    flows: Flows,
    /// What the host has, or can compute.
    known: VarSet,
    loop_params: Vec<Var>,
    position: usize,
    /// The position after which each slot is free.
    slot_ends: Vec<usize>,
    found: Arrays,
}

impl Finder<'_> {
    fn knows(&self, atoms: &[Atom]) -> bool {
        atoms.iter().filter_map(|atom| atom.as_var()).all(|var| self.known.contains(&var))
    }

    fn stmt(&mut self, stmt: &Stmt, owner: Owner) {
        self.position += 1;
        let (mut inner, outer_params) = (owner, self.loop_params.len());
        match &stmt.op {
            Op::Prim(_, _, args) if self.knows(args) => {
                self.known.insert(stmt.results[0]);
                self.found.sizes.stmts.push(stmt.clone());
            }
            Op::Memory(Memory::Alloc(sizes)) => {
                let home = self.home(stmt.results[0], sizes, owner);
                self.found.homes.insert(stmt.results[0], home);
            }
            Op::Loop(repeat) => self.loop_params.extend(&repeat.params),
            Op::Seg(seg) if seg.level == Level::Blocks => inner = Owner::Block,
            Op::Seg(seg) if owner == Owner::Block && seg.level == Level::Parallel => {
                let sizes = Some(seg.sizes()).filter(|sizes| self.knows(sizes));
                self.found.sizes.results.extend(sizes.iter().flatten());
                self.found.spaces.push(sizes);
                inner = Owner::Thread;
            }
            _ => {}
        }
        for (position, body) in stmt.op.bodies().into_iter().enumerate() {
            // Any thread may run the operator of a target.
            let is_operator = position > 0 && matches!(stmt.op, Op::Seg(_));
            let owner = if is_operator { Owner::Thread } else { inner };
            body.stmts.iter().for_each(|stmt| self.stmt(stmt, owner));
        }
        self.loop_params.truncate(outer_params);
    }

    fn home(&mut self, buffer: Var, sizes: &[Atom], owner: Owner) -> Home {
        let (holders, bytes) = (self.flows.holders(buffer), self.tables.element(buffer).bytes());
        if bytes == 0 {
            self.found.private.push((buffer, Vec::new()));
            return Home::Private;
        }
        let rivals: Vec<Var> =
            self.loop_params.iter().copied().filter(|param| holders.contains(param)).collect();
        if !rivals.is_empty() || !self.knows(sizes) {
            let place = self.found.elastic_bytes[owner as usize];
            self.found.elastic_bytes[owner as usize] += (1 + rivals.len()) * bytes;
            return Home::Elastic { owner, place, rivals };
        }
        let length = sizes.iter().try_fold(1i64, |length, size| length.checked_mul(size.as_i64()?));
        if let (Owner::Thread, Some(length @ ..=SMALL_ARRAY), 1) = (owner, length, holders.len()) {
            return Home::Registers(length.max(1));
        }
        self.found.sizes.results.extend(sizes);
        if owner == Owner::Thread {
            self.found.private.push((buffer, sizes.to_vec()));
            return Home::Private;
        }
        // Each holder is released after its last use, which counts as a mention.
        let uses = holders.iter().filter_map(|holder| self.flows.last_use.get(holder));
        let end = uses.copied().max().unwrap_or(self.position);
        Home::Shared(self.take_slot((buffer, sizes.to_vec()), end))
    }

    /// It prefers a slot whose first array has the same sizes. A slot has one type of element, since a
    /// compiler may reorder accesses of different types.
    fn take_slot(&mut self, array: Extent, end: usize) -> usize {
        let first = |slot: usize| &self.found.slots[slot][0];
        let free = (0..self.slot_ends.len()).filter(|&slot| {
            self.slot_ends[slot] < self.position
                && self.tables.element(first(slot).0) == self.tables.element(array.0)
        });
        let best = free.min_by_key(|&slot| first(slot).1 != array.1);
        let slot = best.unwrap_or_else(|| {
            self.slot_ends.push(0);
            self.found.slots.push(Vec::new());
            self.slot_ends.len() - 1
        });
        self.slot_ends[slot] = end;
        self.found.slots[slot].push(array);
        slot
    }
}
