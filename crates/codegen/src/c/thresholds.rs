//! Names the thresholds between the versions of nests, which are tuning parameters.

use indexmap::IndexMap;
use kenaz_ir::{Op, Program, Stmt, Threshold, Var, Version};
use rustc_hash::FxHashMap;

/// The name and class of each, by the variable that it binds. Parents precede their children.
pub type Thresholds = IndexMap<Var, (String, String)>;

/// How many iterations fill a large GPU, such as an H100 with its 132 multiprocessors.
pub fn usual_value(version: Version) -> i64 {
    match version {
        Version::Threads => 1 << 15,
        Version::Blocks | Version::Rows => 2 * 132,
    }
}

pub fn name_all(program: &Program) -> Thresholds {
    let mut namer = Namer::default();
    namer.stmts(&program.constants, "constants");
    for (&id, function) in &program.functions {
        let entry = program.entries.iter().find(|entry| entry.function == id);
        namer.stmts(
            &function.body.stmts,
            entry.map_or(&function.name, |entry| &entry.signature.name),
        );
    }
    namer.named
}

#[derive(Default)]
struct Namer<'a> {
    named: Thresholds,
    counts: FxHashMap<&'a str, usize>,
    /// The comparisons that lead here.
    path: Vec<String>,
}

impl<'a> Namer<'a> {
    fn stmts(&mut self, stmts: &[Stmt], owner: &'a str) {
        for stmt in stmts {
            match &stmt.op {
                Op::Threshold(Threshold { version, .. }) => {
                    let count = self.counts.entry(owner).or_default();
                    let name = format!("{owner}.{}_{count}", format!("{version:?}").to_lowercase());
                    *count += 1;
                    let (usual, path) = (usual_value(*version), self.path.join(" "));
                    self.named
                        .insert(stmt.results[0], (name, format!("threshold({usual}, {path})")));
                }
                Op::If(condition, yes, no)
                    if let Some((name, _)) =
                        condition.as_var().and_then(|c| self.named.get(&c)) =>
                {
                    for (step, version) in [(name.clone(), yes), (format!("!{name}"), no)] {
                        self.path.push(step);
                        self.stmts(&version.stmts, owner);
                        self.path.pop();
                    }
                }
                op => op.bodies().into_iter().for_each(|body| self.stmts(&body.stmts, owner)),
            }
        }
    }
}
