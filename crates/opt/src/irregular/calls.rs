//! Lifts the functions that stay after inlining and have parallelism, so that a recursion goes down
//! one level at a time, for all its calls at that level together.

use indexmap::IndexMap;
use kenaz_ir::{
    Atom, Body, Function, FunctionId, Op, Program, Stmt, Substitution, Tables, Type, Var, VarSet,
};
use rustc_hash::FxHashSet;

use super::batch::Batch;
use super::lifter::Lifter;
use super::transfer::{Parts, needs};
use crate::edit::atoms;
use crate::flatten::{expand_row_writes, is_small};

pub struct Functions {
    /// Those that have parallelism, as they were before any flattening.
    wide: IndexMap<FunctionId, Function>,
    /// By the original, and which of its parameters vary.
    lifted: IndexMap<(FunctionId, Vec<bool>), FunctionId>,
    made: Vec<(FunctionId, Function)>,
    first_unused: u32,
}

impl Functions {
    pub fn of(program: &Program) -> Functions {
        let first_unused = program.functions.keys().map(|id| id.as_u32() + 1).max().unwrap_or(0);
        let (wide, lifted, made) = Default::default();
        let mut functions = Functions { wide, lifted, made, first_unused };
        let entries: FxHashSet<_> = program.entries.iter().map(|entry| entry.function).collect();
        while let Some((&id, function)) = program.functions.iter().find(|&(id, function)| {
            !entries.contains(id)
                && !functions.wide.contains_key(id)
                && function.body.stmts.iter().any(|stmt| functions.has_width(stmt, &program.tables))
        }) {
            functions.wide.insert(id, function.clone());
        }
        functions
    }

    /// Whether the statement has work for many threads.
    pub fn has_width(&self, stmt: &Stmt, tables: &Tables) -> bool {
        stmt.any(&mut |stmt| match &stmt.op {
            Op::Seg(seg) => !stmt.attributes.sequential && !is_small(&seg.sizes()),
            Op::Update { value, .. } => !is_small(tables.shape(*value)),
            Op::Call(callee, _) => self.wide.contains_key(callee),
            _ => false,
        })
    }

    /// Whether the statement calls one that has parallelism, which no thread can do.
    pub fn is_called_by(&self, stmt: &Stmt) -> bool {
        stmt.any(
            &mut |stmt| matches!(stmt.op, Op::Call(callee, _) if self.wide.contains_key(&callee)),
        )
    }

    pub fn finish(self) -> Vec<(FunctionId, Function)> {
        self.made
    }
}

fn chosen<T: Copy>(items: &[T], flags: &[bool], wanted: bool) -> Vec<T> {
    items.iter().zip(flags).filter(|(_, flag)| **flag == wanted).map(|(item, _)| *item).collect()
}

/// The arrays that the body makes only to return them, also through its branches.
fn only_returned(body: &Body, returned: &[Atom], tables: &Tables, found: &mut VarSet) {
    let used: VarSet = body.stmts.iter().flat_map(|stmt| stmt.free_vars(tables)).collect();
    for stmt in &body.stmts {
        let is_chosen = |var: &Var| returned.contains(&(*var).into()) && !used.contains(var);
        let flags: Vec<bool> = stmt.results.iter().map(is_chosen).collect();
        found.extend(chosen(&stmt.results, &flags, true));
        match &stmt.op {
            Op::If(_, yes, no) => {
                for side in [yes, no] {
                    only_returned(side, &chosen(&side.results, &flags, true), tables, found);
                }
            }
            Op::Atom(Atom::Var(same)) if flags[0] => found.extend([*same]),
            _ => {}
        }
    }
}

impl Lifter<'_> {
    /// Stores the elements that `later` uses. Reading them again would keep their arrays in memory
    /// for the whole recursion.
    pub fn outlive_call(&mut self, batch: &mut Batch, later: &Body) {
        let mut used = later.free_vars(self.b.tables);
        used.retain(|&var| {
            let read = Body { stmts: Vec::new(), results: vec![var.into()] };
            batch.close_own(read, self.b.tables).any(&mut |stmt| {
                matches!(&stmt.op, Op::Index(_, indices) if indices[..] != [batch.index.into()])
            })
        });
        self.remember_scalars(batch, used.into_iter().collect());
    }

    /// An argument that is the same for the whole batch is passed once.
    pub fn call(&mut self, batch: &mut Batch, callee: FunctionId, args: &[Atom], stmt: &Stmt) {
        let (function, tables) = (&self.functions.wide[&callee], &*self.b.tables);
        let mut varies: Vec<bool> = args.iter().map(|&arg| batch.varies(arg)).collect();
        if !varies.contains(&true) {
            varies.fill(true);
        }
        for (position, &param) in function.params.iter().enumerate() {
            let sizes = atoms(&chosen(&function.params, &varies, true));
            varies[position] |= tables.shape(param).iter().any(|size| sizes.contains(size));
        }
        let parts = needs(&chosen(&function.params, &varies, true), &function.body);
        let guarded = chosen(args, &varies, true)
            .into_iter()
            .map(|arg| self.guarded(batch, arg, &stmt.certs));
        let guarded: Vec<Atom> = guarded.collect();
        let sent = self.send(batch, &guarded, &parts);
        let args = [&[batch.size], &chosen(args, &varies, false)[..], &sent].concat();
        let op = Op::Call(self.lifted(callee, varies), args);
        let results = self.slots(&stmt.results, batch.size);
        // The recursion ends where no iteration goes on.
        self.hoist(batch, Stmt { results: results.clone(), op, certs: Vec::new(), ..*stmt });
        self.receive(batch, &stmt.results, &results, &vec![Parts::Packed; stmt.results.len()]);
    }

    fn lifted(&mut self, callee: FunctionId, varies: Vec<bool>) -> FunctionId {
        let Functions { lifted, first_unused, .. } = &mut *self.functions;
        let fresh = FunctionId::from_u32(*first_unused + lifted.len() as u32);
        let id = *lifted.entry((callee, varies.clone())).or_insert(fresh);
        if id == fresh {
            let original = self.functions.wide[&callee].clone();
            let mut lifter = Lifter::new(self.b.tables, original.origin, self.functions);
            let function = lifter.function(original, &varies);
            self.functions.made.push((id, function));
        }
        id
    }

    /// It takes the size of the batch, the parameters that do not vary, and the slots of the others.
    fn function(&mut self, original: Function, varies: &[bool]) -> Function {
        let (tables, mut renaming) = (&mut *self.b.tables, Substitution::default());
        let params: Vec<Var> =
            original.params.iter().map(|&it| renaming.rebind(it, tables)).collect();
        let mut body = renaming.copy_body(&original.body, tables);
        body.stmts.iter_mut().for_each(|stmt| expand_row_writes(stmt, tables));
        only_returned(&body, &body.results, tables, &mut self.copied_whole);
        let (size, index) = (tables.var(Type::SIZE), tables.var(Type::SIZE));
        let (batch, varying) = (&mut Batch::new(size.into(), index), chosen(&params, varies, true));
        let slots = self.slots(&varying, size.into());
        self.receive(batch, &varying, &slots, &needs(&varying, &body));
        let values = self.body(batch, body, &[]);
        let returned = self.send(batch, &values, &vec![Parts::Packed; values.len()]);
        let params = [&[size], &chosen(&params, varies, false)[..], &slots].concat();
        let results = self.slots(&original.results, size.into());
        Function {
            consumed: vec![false; params.len()],
            fresh: vec![false; results.len()],
            params,
            results,
            body: Body { stmts: std::mem::take(&mut self.b.stmts), results: returned },
            ..original
        }
    }
}
