//! Finds the accesses along each lane's own row that can go through a transposed tile.
//!
//! Across lanes, `rows[i, k]` is a move for each lane. Sixteen neighbours along `k` cost about three
//! such accesses, if each lane's are moved at once and then transposed in registers. The neighbours
//! are either the trips of a loop, or statements with constant offsets.

use std::collections::BTreeMap;

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Fold, Level, Loop, LoopForm, Memory, Op, SegOp, Stmt, Tables, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::{Lanes, Spread};

/// As `KZ_TILE`.
const TILE: usize = 16;
/// Fewer neighbours are quicker one by one.
const FEWEST: usize = 4;

/// A constant, and multiples of products of two atoms.
#[derive(Clone, Default)]
struct Sum {
    terms: BTreeMap<[Atom; 2], i64>,
    constant: i64,
}

impl Sum {
    fn product(factors: [Atom; 2]) -> Sum {
        Sum { terms: [(factors, 1)].into(), constant: 0 }
    }

    fn plus(mut self, factor: i64, other: &Sum) -> Sum {
        for (&term, count) in &other.terms {
            let total = self.terms.entry(term).or_default();
            *total = total.wrapping_add(count.wrapping_mul(factor));
        }
        self.terms.retain(|_, count| *count != 0);
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        self
    }
}

/// The index arithmetic of some statements.
struct Sums(FxHashMap<Var, Sum>);

impl Sums {
    fn of(stmts: &[&Stmt]) -> Sums {
        let mut sums = Sums(FxHashMap::default());
        for stmt in stmts {
            let Op::Prim(op, PrimType::I64, args) = &stmt.op else { continue };
            let scaled = |factor, atom| Sum::default().plus(factor, &sums.get(atom));
            let sum = match (op, &args[..]) {
                (PrimOp::Add, &[a, b]) => sums.get(a).plus(1, &sums.get(b)),
                (PrimOp::Sub, &[a, b]) => sums.get(a).plus(-1, &sums.get(b)),
                (PrimOp::Neg, &[a]) => scaled(-1, a),
                (PrimOp::Mul, &[a, Atom::Const(b)] | &[Atom::Const(b), a]) => scaled(b.as_i64(), a),
                (PrimOp::Mul, &[a, b]) => Sum::product([a.min(b), a.max(b)]),
                _ => continue,
            };
            if sum.terms.len() <= 8 {
                sums.0.insert(stmt.results[0], sum);
            }
        }
        sums
    }

    fn get(&self, atom: Atom) -> Sum {
        match atom {
            Atom::Const(value) => Sum { constant: value.as_i64(), ..Sum::default() },
            Atom::Var(var) => {
                self.0.get(&var).cloned().unwrap_or_else(|| Sum::product([atom, 1.into()]))
            }
        }
    }
}

/// The buffer and index of a load or a store.
pub fn access(stmt: &Stmt) -> Option<(Var, Atom)> {
    match stmt.op {
        Op::Memory(Memory::Load(buffer, index) | Memory::Store(buffer, index, _)) => {
            Some((buffer, index))
        }
        _ => None,
    }
}

fn is_store(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Memory(Memory::Store(..)))
}

/// Whether its lanes lie too far apart to be shuffled out of a few vectors.
fn lies_apart(stmt: &Stmt, lanes: &Lanes) -> bool {
    access(stmt).is_some_and(|(buffer, index)| {
        lanes.is_uniform(buffer)
            && matches!(lanes.spread(index), Spread::Linear(stride) if !matches!(stride, Some(-1..=4)))
    })
}

/// An access that moves by one element in each trip of a loop.
#[derive(Clone, Copy)]
pub struct Walk {
    pub buffer: Var,
    pub counter: Var,
    pub bound: Atom,
    /// 1 or -1.
    pub step: i64,
}

/// Names a walk: by its result if it loads, and by its buffer if it stores.
pub fn walker(stmt: &Stmt) -> Option<Var> {
    access(stmt).map(|(buffer, _)| if is_store(stmt) { buffer } else { stmt.results[0] })
}

pub type Walks = Vec<(Var, Walk)>;

pub fn walks_of_loop(repeat: &Loop, lanes: &Lanes, tables: &Tables) -> Walks {
    let carries_shared = |&param: &Var| tables.types[param].is_buffer() && lanes.is_uniform(param);
    match repeat.form {
        LoopForm::For { counter, bound } if !repeat.params.iter().any(carries_shared) => {
            let stmts: Vec<&Stmt> = repeat.body.stmts.iter().collect();
            walks(&stmts, (counter, bound), &repeat.params, lanes, tables)
        }
        _ => Walks::new(),
    }
}

/// Along its last axis.
pub fn walks_of_operation(seg: &SegOp, lanes: &Lanes, tables: &Tables) -> Walks {
    let (mut stmts, mut params) = (seg.body.stmts.iter().collect::<Vec<_>>(), &[][..]);
    if let Fold::Scan { post, .. } = &seg.fold {
        stmts.extend(&post.body.stmts);
        params = &post.params;
    }
    let axis = seg.last_axis();
    match seg.level {
        Level::Ordered => Walks::new(),
        _ => walks(&stmts, (axis.index, axis.size), params, lanes, tables),
    }
}

/// A tile is read early and written late. So a load must be sure to happen in every later trip, and
/// nothing else may touch a buffer that is stored to.
fn walks(
    stmts: &[&Stmt],
    (counter, bound): (Var, Atom),
    params: &[Var],
    lanes: &Lanes,
    tables: &Tables,
) -> Walks {
    if !lanes.is_uniform(bound)
        || tables.element(counter) != PrimType::I64
        || bound.as_i64().is_some_and(|trips| trips < 2 * FEWEST as i64)
        || !stmts.iter().any(|stmt| lies_apart(stmt, lanes))
    {
        return Walks::new();
    }
    let mut changing: FxHashSet<Var> = params.iter().copied().chain([counter]).collect();
    let (mut uses, mut stored, mut can_fail) = (FxHashMap::default(), FxHashSet::default(), false);
    for stmt in stmts {
        let operands = stmt.free_vars(tables);
        if !matches!(stmt.op, Op::Prim(..)) || operands.iter().any(|var| changing.contains(var)) {
            changing.extend(&stmt.results);
        }
        operands.iter().for_each(|&var| *uses.entry(var).or_insert(0) += 1);
        // A nested statement may store under another name.
        if is_store(stmt) || stmt.any(&mut |inner| is_store(inner)) {
            stored.extend(access(stmt).map_or(operands, |(to, _)| [to].into_iter().collect()));
        }
        can_fail |= stmt.any(&mut |inner| matches!(inner.op, Op::Assert(_) | Op::Call(..)));
    }
    let sums = Sums::of(stmts);
    let changes = |atom: &Atom| atom.as_var().is_some_and(|var| changing.contains(&var));
    let walk = |stmt: &&Stmt| {
        let (buffer, index) = access(stmt).filter(|_| lies_apart(stmt, lanes))?;
        let mut terms = sums.get(index).terms;
        let step =
            terms.remove(&[counter.into(), 1.into()]).filter(|step| matches!(step, -1 | 1))?;
        let is_alone = if is_store(stmt) {
            uses[&buffer] == 1
        } else {
            !can_fail && !stored.contains(&buffer)
        };
        (is_alone && !changing.contains(&buffer) && !terms.keys().flatten().any(changes))
            .then_some((walker(stmt)?, Walk { buffer, counter, bound, step }))
    };
    stmts.iter().filter_map(walk).collect()
}

/// Loads or stores of neighbouring elements, among the statements of one body.
pub struct Group {
    /// Each one's position in the body, and its offset in the tile. In the order of the body.
    pub members: Vec<(usize, usize)>,
}

pub fn groups(stmts: &[Stmt], lanes: &Lanes) -> Vec<Group> {
    if stmts.iter().filter(|stmt| lies_apart(stmt, lanes)).count() < FEWEST {
        return Vec::new();
    }
    let sums = Sums::of(&stmts.iter().collect::<Vec<_>>());
    let is_plain = |stmt: &Stmt| matches!(stmt.op, Op::Prim(..)) || access(stmt).is_some();
    let numbered: Vec<(usize, &Stmt)> = stmts.iter().enumerate().collect();
    let mut groups = Vec::new();
    for stretch in numbered.split(|(_, stmt)| !is_plain(stmt)) {
        let mut by_buffer: BTreeMap<Var, Vec<(usize, Sum)>> = BTreeMap::new();
        for &(position, stmt) in stretch {
            if let Some((buffer, index)) = access(stmt) {
                by_buffer.entry(buffer).or_default().push((position, sums.get(index)));
            }
        }
        for mut accesses in by_buffer.into_values() {
            accesses.sort_by(|(_, a), (_, b)| (&a.terms, a.constant).cmp(&(&b.terms, b.constant)));
            let stores = accesses.iter().filter(|(at, _)| is_store(&stmts[*at])).count();
            let are_distinct = accesses.windows(2).all(|pair| {
                pair[0].1.terms == pair[1].1.terms && pair[0].1.constant != pair[1].1.constant
            });
            if stores > 0 && (stores < accesses.len() || !are_distinct) {
                continue;
            }
            accesses.retain(|(at, _)| lies_apart(&stmts[*at], lanes));
            let runs = accesses.chunk_by(|(_, a), (_, b)| {
                a.terms == b.terms && a.constant.checked_add(1) == Some(b.constant)
            });
            for run in runs.flat_map(|run| run.chunks(TILE)).filter(|run| run.len() >= FEWEST) {
                let mut members: Vec<_> = run.iter().map(|(at, _)| *at).zip(0..).collect();
                members.sort();
                groups.push(Group { members });
            }
        }
    }
    groups
}
