//! Makes it legal to overwrite arrays, by copying those that are still needed.
//!
//! Each array is given the set of blocks of memory that it may lie in. It can be overwritten if all
//! of them belong to the innermost function, loop body or combinator body, and no array in any of
//! them is read later. A loop's body is first taken to own its parameters; for those that it does
//! overwrite, the initial and the next values are then made to honour that.

mod liveness;

use kenaz_ir::{Atom, Body, FunctionId, Loop, Op, Origin, Program, SegOp, Stmt, Tables, Var, View};
use rustc_hash::FxHashMap;

use crate::inspect::is_array;
use liveness::{Liveness, Point};

/// How often the functions' fresh results are guessed again. After that, copies make the guess true.
const MAX_GUESSES: usize = 3;

pub fn insert_copies(program: &mut Program) {
    let entries: Vec<FunctionId> = program.entries.iter().map(|entry| entry.function).collect();
    let mut guessing = false;
    for (_, function) in program.functions.iter_mut().filter(|(id, _)| !entries.contains(id)) {
        function.fresh = function.results.iter().map(|&r| is_array(r, &program.tables)).collect();
        guessing |= function.fresh.contains(&true);
    }
    for _ in (0..MAX_GUESSES).filter(|_| guessing) {
        let copied_results = place_copies(&mut program.clone());
        if copied_results.is_empty() {
            break;
        }
        copied_results.into_iter().for_each(|(id, at)| program.functions[&id].fresh[at] = false);
    }
    place_copies(program);
}

/// Gives the results that are only fresh because they are now copied.
fn place_copies(program: &mut Program) -> Vec<(FunctionId, usize)> {
    let mut copied_results = Vec::new();
    let signatures = program.functions.iter().map(|(&id, function)| {
        (id, Signature { consumed: function.consumed.clone(), fresh: function.fresh.clone() })
    });
    let signatures = signatures.collect();
    let mut copier = Copier {
        liveness: Liveness::of(program),
        tables: &mut program.tables,
        signatures: &signatures,
        blocks: vec![Block::default()],
        memory: FxHashMap::default(),
        scope: 1,
        scopes: 1,
    };
    copier.stmts(&mut program.constants);
    for (id, function) in &mut program.functions {
        copier.in_new_scope(|copier| {
            for (&param, &consumed) in function.params.iter().zip(&function.consumed) {
                let block = if consumed { copier.new_block() } else { READ_ONLY };
                copier.bind(param, vec![block]);
            }
            copier.body(&mut function.body);
            if program.entries.iter().all(|entry| entry.function != *id) {
                let Body { stmts, results } = &mut function.body;
                let (before, mut site) = (results.clone(), copier.site(stmts, function.origin));
                copier.claim_flagged(results, &function.fresh, &mut site);
                let copied = (0..results.len()).filter(|&at| results[at] != before[at]);
                copied_results.extend(copied.map(|at| (*id, at)));
            }
        });
    }
    copied_results
}

struct Signature {
    consumed: Vec<bool>,
    fresh: Vec<bool>,
}

type BlockId = usize;

/// Stands for all memory that is never overwritten. No scope owns it.
const READ_ONLY: BlockId = 0;

#[derive(Default)]
struct Block {
    owner: usize,
    /// The arrays, so far, that may lie in it.
    arrays: Vec<Var>,
    is_loop_param: bool,
    overwritten: bool,
}

/// A place that overwrites, and the statements before it, where copies go.
struct Site<'a> {
    point: Point,
    before: &'a mut Vec<Stmt>,
    origin: Origin,
}

struct Copier<'a> {
    tables: &'a mut Tables,
    signatures: &'a FxHashMap<FunctionId, Signature>,
    liveness: Liveness,
    blocks: Vec<Block>,
    memory: FxHashMap<Var, Vec<BlockId>>,
    scope: usize,
    scopes: usize,
}

impl Copier<'_> {
    fn in_new_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes += 1;
        let outer = std::mem::replace(&mut self.scope, self.scopes);
        let result = work(self);
        self.scope = outer;
        result
    }

    fn site<'a>(&self, before: &'a mut Vec<Stmt>, origin: Origin) -> Site<'a> {
        Site { point: self.liveness.point(), before, origin }
    }

    fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block { owner: self.scope, ..Block::default() });
        self.blocks.len() - 1
    }

    fn bind(&mut self, var: Var, mut blocks: Vec<BlockId>) {
        if is_array(var, self.tables) {
            blocks.sort_unstable();
            blocks.dedup();
            blocks.iter().for_each(|&block| self.blocks[block].arrays.push(var));
            self.memory.insert(var, blocks);
        }
    }

    fn bind_fresh(&mut self, var: Var) {
        if is_array(var, self.tables) {
            let block = self.new_block();
            self.bind(var, vec![block]);
        }
    }

    /// Empty for a scalar.
    fn blocks_of(&self, atom: impl Into<Atom>) -> &[BlockId] {
        atom.into().as_var().and_then(|var| self.memory.get(&var)).map_or(&[], |blocks| blocks)
    }

    fn share(&self, a: Atom, b: Atom) -> bool {
        self.blocks_of(a).iter().any(|block| self.blocks_of(b).contains(block))
    }

    /// Whether the block is this scope's own, and nothing reads it after the point.
    fn is_free(&self, block: BlockId, point: Point) -> bool {
        let Block { owner, arrays, .. } = &self.blocks[block];
        *owner == self.scope
            && !arrays.iter().any(|&array| self.liveness.is_used_after(array, point))
    }

    fn copy(&mut self, array: Var, site: &mut Site) -> Var {
        let copy = self.tables.var(self.tables.type_of(array));
        self.bind_fresh(copy);
        let (origin, attributes) = (site.origin, Default::default());
        site.before.push(Stmt {
            results: vec![copy],
            op: Op::Copy(array),
            certs: vec![],
            origin,
            attributes,
        });
        copy
    }

    /// The array, or a copy of it, that the site may overwrite while it reads `others`.
    fn claim(&mut self, array: Var, others: &[Atom], site: &mut Site) -> Var {
        let blocks = self.blocks_of(array).to_vec();
        let is_free = blocks.iter().all(|&block| self.is_free(block, site.point));
        if !is_free || others.iter().any(|&other| self.share(array.into(), other)) {
            return self.copy(array, site);
        }
        blocks.into_iter().for_each(|block| self.blocks[block].overwritten = true);
        array
    }

    fn claim_at(&mut self, values: &mut [Atom], position: usize, site: &mut Site) {
        if is_array(values[position], self.tables) {
            let others = [&values[..position], &values[position + 1..]].concat();
            values[position] = self.claim(values[position].array(), &others, site).into();
        }
    }

    fn claim_flagged(&mut self, values: &mut [Atom], flags: &[bool], site: &mut Site) {
        for position in (0..flags.len()).filter(|&position| flags[position]) {
            self.claim_at(values, position, site);
        }
    }

    fn body(&mut self, body: &mut Body) {
        self.stmts(&mut body.stmts);
        self.liveness.advance();
    }

    fn stmts(&mut self, stmts: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(stmts) {
            self.liveness.advance();
            let first_copy = stmts.len();
            let mut site = self.site(stmts, stmt.origin);
            self.stmt(&mut stmt, &mut site);
            for copy in &mut stmts[first_copy..] {
                (copy.certs, copy.attributes) = (stmt.certs.clone(), stmt.attributes);
            }
            stmts.push(stmt);
        }
    }

    fn stmt(&mut self, stmt: &mut Stmt, site: &mut Site) {
        let results = &stmt.results;
        match &mut stmt.op {
            Op::Atom(value) | Op::Opaque(value) => {
                return self.bind(results[0], self.blocks_of(*value).to_vec());
            }
            Op::Reshape(array) => return self.bind(results[0], self.blocks_of(*array).to_vec()),
            Op::View(array, view) => {
                let mut blocks = self.blocks_of(*array).to_vec();
                blocks.extend(may_overlap(view).then_some(READ_ONLY));
                return self.bind(results[0], blocks);
            }
            Op::Table(_) => return self.bind(results[0], vec![READ_ONLY]),
            Op::If(_, yes, no) => return self.branch(results, yes, no, site.point),
            Op::Loop(repeat) => return self.repeat(results, repeat, site),
            Op::Call(callee, args) => return self.call(results, *callee, args, site),
            Op::Update { array, value, .. } => {
                *array = self.claim(*array, &[], site);
                if self.share((*array).into(), *value) {
                    *value = self.copy(value.array(), site).into();
                }
            }
            Op::Seg(seg) => self.claim_targets(seg, site),
            _ => {}
        }
        if matches!(stmt.op, Op::Seg(_)) {
            stmt.op.binders().into_iter().for_each(|&param| self.bind(param, vec![READ_ONLY]));
            for body in stmt.op.bodies_mut() {
                self.in_new_scope(|this| this.body(body));
            }
        }
        results.iter().for_each(|&result| self.bind_fresh(result));
    }

    fn claim_targets(&mut self, seg: &mut SegOp, site: &mut Site) {
        let mut operands: Vec<Atom> = seg.target_arrays().map(Atom::from).collect();
        let flags = vec![true; operands.len()];
        let operators = seg.targets.iter().flat_map(|target| &target.operator);
        operands.extend(operators.chain(seg.fold.operators()).flat_map(|op| &op.neutral));
        self.claim_flagged(&mut operands, &flags, site);
        let arrays = seg.targets.iter_mut().flat_map(|target| &mut target.arrays);
        arrays.zip(operands).for_each(|(array, claimed)| *array = claimed.array());
    }

    fn call(&mut self, results: &[Var], callee: FunctionId, args: &mut [Atom], site: &mut Site) {
        let Signature { consumed, fresh } = &self.signatures[&callee];
        self.claim_flagged(args, consumed, site);
        let kept = args.iter().zip(consumed).filter(|(_, consumed)| !**consumed);
        let mut shared: Vec<_> = kept.flat_map(|(&arg, _)| self.blocks_of(arg)).copied().collect();
        shared.push(READ_ONLY);
        for (&result, &fresh) in results.iter().zip(fresh) {
            if fresh { self.bind_fresh(result) } else { self.bind(result, shared.clone()) }
        }
    }

    fn branch(&mut self, results: &[Var], yes: &mut Body, no: &mut Body, point: Point) {
        self.liveness.enter_first_branch(point);
        self.body(yes);
        self.liveness.leave_first_branch();
        self.body(no);
        // A block that only the results can reach is replaced by one for each group of results that
        // share it in one branch. That is more exact, and keeps a chain of branches linear.
        let mut memory = vec![Vec::new(); results.len()];
        let mut groups: FxHashMap<Vec<usize>, BlockId> = FxHashMap::default();
        for branch in [&*yes, &*no] {
            for (position, &value) in branch.results.iter().enumerate() {
                for mut block in self.blocks_of(value).to_vec() {
                    if !self.blocks[block].is_loop_param
                        && self.is_free(block, self.liveness.point())
                    {
                        let holds =
                            |&at: &usize| self.blocks_of(branch.results[at]).contains(&block);
                        let group = (0..results.len()).filter(holds).collect();
                        block = *groups.entry(group).or_insert_with(|| self.new_block());
                    }
                    memory[position].push(block);
                }
            }
        }
        results.iter().zip(memory).for_each(|(&result, blocks)| self.bind(result, blocks));
    }

    fn repeat(&mut self, results: &[Var], repeat: &mut Loop, site: &mut Site) {
        let first_inner = self.blocks.len();
        let overwritten = self.in_new_scope(|this| this.loop_body(repeat, site.origin));
        let inner = first_inner..self.blocks.len();
        self.claim_flagged(&mut repeat.init, &overwritten, site);

        // The other parameters end in memory that they began in, or were given in some trip.
        let mut memory: Vec<Vec<BlockId>> = vec![Vec::new(); results.len()];
        let mut adopted = FxHashMap::default();
        for position in (0..results.len()).filter(|&position| !overwritten[position]) {
            let (mut sources, mut next) = (vec![position], 0);
            while let Some(&source) = sources.get(next) {
                next += 1;
                memory[position].extend(self.blocks_of(repeat.init[source]));
                for block in self.blocks_of(repeat.body.results[source]).to_vec() {
                    // The parameters' blocks were made first, and in order.
                    let param = block.wrapping_sub(first_inner);
                    if overwritten.get(param) == Some(&false) {
                        sources.extend((!sources.contains(&param)).then_some(param));
                    } else if inner.contains(&block) {
                        memory[position]
                            .push(*adopted.entry(block).or_insert_with(|| self.new_block()));
                    } else {
                        memory[position].push(block);
                    }
                }
            }
        }
        for ((&result, blocks), overwritten) in results.iter().zip(memory).zip(overwritten) {
            if overwritten { self.bind_fresh(result) } else { self.bind(result, blocks) }
        }
    }

    /// Says which parameters the loop must own.
    fn loop_body(&mut self, repeat: &mut Loop, origin: Origin) -> Vec<bool> {
        let first = self.blocks.len();
        for &param in &repeat.params {
            let block = self.new_block();
            self.blocks[block].is_loop_param = true;
            self.bind(param, vec![block]);
        }
        self.body(&mut repeat.body);
        let mut site = self.site(&mut repeat.body.stmts, origin);
        // A parameter that is passed on to an overwritten one is overwritten a trip later.
        let mut owned = vec![false; repeat.params.len()];
        while let Some(position) =
            (0..owned.len()).find(|&at| self.blocks[first + at].overwritten && !owned[at])
        {
            owned[position] = true;
            self.claim_at(&mut repeat.body.results, position, &mut site);
        }
        owned
    }
}

/// Whether two elements of the view may be one element of the array.
fn may_overlap(view: &View) -> bool {
    view.steps.iter().enumerate().any(|(at, step)| {
        step.stride == 0.into() || view.steps[..at].iter().any(|other| other.axis == step.axis)
    })
}
