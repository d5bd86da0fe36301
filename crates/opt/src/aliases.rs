//! A quick estimate of which arrays share memory, and of which memory is overwritten.
//!
//! It steers optimisations away from code that would need a copy. Only speed depends on it: what is
//! legal is decided in `copies`.

use cranelift_entity::EntityRef;
use kenaz_ir::{Atom, FunctionId, Op, Program, Stmt, Tables, Var};
use rustc_hash::FxHashMap;

use crate::inspect::is_array;

/// Stands for all the arrays that may share memory with one another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Class(usize);

pub(crate) struct Aliases {
    /// A union-find forest over variables.
    parents: Vec<usize>,
    overwritten: Vec<bool>,
    consumed: FxHashMap<FunctionId, Vec<bool>>,
}

impl Aliases {
    pub fn of(program: &Program) -> Aliases {
        let count = program.tables.types.len();
        let signatures = program.functions.iter().map(|(&id, f)| (id, f.consumed.clone()));
        let mut aliases = Aliases {
            parents: (0..count).collect(),
            overwritten: vec![false; count],
            consumed: signatures.collect(),
        };
        let mut overwritten = Vec::new();
        let bodies = program.functions.values().flat_map(|function| &function.body.stmts);
        for stmt in program.constants.iter().chain(bodies) {
            stmt.walk(&mut |stmt| {
                aliases.link(stmt, &program.tables);
                overwritten.extend(aliases.consumed_by(&stmt.op));
            });
        }
        for var in 0..count {
            aliases.parents[var] = aliases.find(var);
        }
        for var in overwritten {
            aliases.overwritten[aliases.parents[var.index()]] = true;
        }
        aliases
    }

    pub fn class(&self, var: Var) -> Class {
        Class(self.parents.get(var.index()).copied().unwrap_or(var.index()))
    }

    /// Whether nothing overwrites the array. That is not known of a variable newer than this.
    pub fn is_stable(&self, var: Var) -> bool {
        self.overwritten.get(self.class(var).0) == Some(&false)
    }

    /// The memory that the statement, or one inside it, overwrites.
    pub fn overwritten_by(&self, stmt: &Stmt) -> Vec<Class> {
        let mut classes = Vec::new();
        stmt.walk(&mut |stmt| {
            classes.extend(self.consumed_by(&stmt.op).into_iter().map(|var| self.class(var)));
        });
        classes
    }

    fn consumed_by(&self, op: &Op) -> Vec<Var> {
        match op {
            Op::Update { array, .. } => vec![*array],
            Op::Seg(seg) => seg.target_arrays().collect(),
            Op::Call(callee, args) => {
                let consumed = args.iter().zip(&self.consumed[callee]).filter(|(_, flag)| **flag);
                consumed.filter_map(|(arg, _)| arg.as_var()).collect()
            }
            _ => Vec::new(),
        }
    }

    fn link(&mut self, stmt: &Stmt, tables: &Tables) {
        for (position, &result) in stmt.results.iter().enumerate() {
            if !is_array(result, tables) {
                continue;
            }
            let sources: Vec<Atom> = match &stmt.op {
                Op::Atom(value) | Op::Opaque(value) => vec![*value],
                Op::View(array, _) | Op::Reshape(array) => vec![(*array).into()],
                Op::If(_, yes, no) => vec![yes.results[position], no.results[position]],
                Op::Loop(repeat) => {
                    let param = repeat.params[position].into();
                    vec![param, repeat.init[position], repeat.body.results[position]]
                }
                _ => Vec::new(),
            };
            for source in sources {
                let (ours, theirs) = (self.find(result.index()), self.find(source.array().index()));
                self.parents[ours] = theirs;
            }
        }
    }

    fn find(&mut self, mut node: usize) -> usize {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }
}
