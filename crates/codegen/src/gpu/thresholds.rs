//! Names the thresholds between the versions of nests, and prints the host's comparisons.

use indexmap::IndexMap;
use kenaz_ir::{Body, Level, Op, Program, Stmt, Threshold, Var, Version};
use rustc_hash::FxHashMap;

use super::blocks::Layout;
use super::host::Host;
use crate::c::{Sequential, emit, text};

/// The name and class of each, by the variable that it binds. Parents precede their children.
pub type Thresholds = IndexMap<Var, (String, String)>;

/// How many iterations fill a large GPU, such as an H100 with its 132 multiprocessors.
fn usual_value(version: Version) -> i64 {
    match version {
        Version::Threads => 1 << 15,
        Version::Blocks => 2 * 132,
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
                    let kind = if *version == Version::Threads { "threads" } else { "blocks" };
                    let name = format!("{owner}.{kind}_{count}");
                    *count += 1;
                    let (usual, path) = (usual_value(*version), self.path.join(" "));
                    self.named
                        .insert(stmt.results[0], (name, format!("threshold({usual}, {path})")));
                }
                // A threshold's own version is one kernel, which holds no other threshold.
                Op::If(condition, _, no)
                    if let Some((name, _)) =
                        condition.as_var().and_then(|c| self.named.get(&c)) =>
                {
                    self.path.push(format!("!{name}"));
                    self.stmts(&no.stmts, owner);
                    self.path.pop();
                }
                op => op.bodies().into_iter().for_each(|body| self.stmts(&body.stmts, owner)),
            }
        }
    }
}

impl Host<'_> {
    /// `later` holds the branch between the versions.
    pub fn compare(&mut self, taken: Var, threshold: &Threshold, later: &[Stmt]) {
        let Threshold { version, outer, inner, row } = *threshold;
        let for_blocks = version == Version::Blocks;
        let in_blocks = later.iter().find_map(|stmt| match &stmt.op {
            Op::If(condition, yes, no) if *condition == taken.into() => {
                Some(if for_blocks { yes } else { no })
            }
            _ => None,
        });
        self.declare(&[taken]);
        self.out.open("");
        let bytes = in_blocks.and_then(|body| self.shared_bytes(body)).unwrap_or("0".to_string());
        let (name, usual) = (text::string(&self.thresholds[&taken].0), usual_value(version));
        let sizes = text::atoms(&[outer, inner, row]).join(", ");
        emit!(
            self,
            "kz_threshold threshold = {{{name}, {for_blocks}, {usual}, {sizes}, {bytes}}};"
        );
        emit!(self, "{taken} = kz_gpu_choose(thread, &threshold);");
        self.out.close();
    }

    /// What the body's block-level kernel needs, if it has one.
    fn shared_bytes(&mut self, body: &Body) -> Option<String> {
        let (stmt, seg) = body.stmts.iter().find_map(|stmt| match &stmt.op {
            Op::Seg(seg) if seg.level == Level::Blocks => Some((stmt, seg)),
            _ => None,
        })?;
        let mut arrays = self.kernel_survey(stmt, seg).ok()?.arrays;
        // The body's own statements, which the other sizes may need, have not run yet.
        arrays.sizes.results = arrays.slots.iter().flatten().flat_map(|a| a.1.clone()).collect();
        crate::plan::remove_dead_code(&mut arrays.sizes);
        self.stmts(&arrays.sizes.stmts);
        let tables = self.tables();
        Some(Layout::of(seg, self.device.dialect, tables).shared_bytes(&arrays, tables))
    }
}
