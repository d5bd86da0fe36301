//! C for CPUs: parallel operations become tasks for the thread pool, and loops become vector code.

mod cost;
mod edges;
mod explain;
mod histogram;
mod jam;
mod lanes;
mod pack;
mod scan;
mod short_rows;
mod strategy;
mod tasks;
mod tile;
mod transposed;
mod vector;

use kenaz_ir::{FunctionId, Level, Memory, SegKind, SegOp, Stmt, Tables, Target, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::c::{Context, Sequential, Writer, emit, emit_open, host_memory, module, text};
pub use explain::explain;
pub use pack::pack_reused_rows;
use strategy::Strategy;
pub use tile::tile;

pub struct Cpu<'a> {
    context: &'a Context<'a>,
    /// The program's, and the variables that printing adds.
    tables: Tables,
    /// Starts the name of each function and task.
    prefix: &'static str,
    out: Writer,
    /// Task functions, which must precede what `out` holds.
    tasks: Writer,
    /// By their patterns, so that operations which differ only in their variables share a task.
    task_names: FxHashMap<String, String>,
    /// The targets that the present task writes through pointers to its worker's copy.
    privatised: FxHashSet<Var>,
    uses_vectors: bool,
    /// Whether an operation is being printed, which the profile counts as a whole.
    inside_operation: bool,
    /// Whether it is a scan of so few counts that what it scatters is likely to land in runs.
    scatters_in_runs: bool,
}

/// The declarations and functions of a program for the CPU.
pub struct Code {
    pub tasks: String,
    pub text: String,
    pub uses_vectors: bool,
}

/// A whole program, but for its headers.
pub fn program(context: &Context, threaded: bool) -> Code {
    let mut cpu = Cpu::new(context, "kzp_");
    module::constants_type(&mut cpu);
    context.program.functions.keys().for_each(|&id| module::prototype(&mut cpu, id));
    cpu.tasks = std::mem::take(&mut cpu.out);
    module::program(&mut cpu, &format!(".threaded = {threaded}"));
    cpu.finish()
}

impl<'a> Cpu<'a> {
    pub fn new(context: &'a Context<'a>, prefix: &'static str) -> Self {
        Cpu {
            context,
            tables: context.program.tables.clone(),
            prefix,
            out: Writer::default(),
            tasks: Writer::default(),
            task_names: FxHashMap::default(),
            privatised: FxHashSet::default(),
            uses_vectors: false,
            inside_operation: false,
            scatters_in_runs: false,
        }
    }

    pub fn finish(self) -> Code {
        Code {
            tasks: self.tasks.finish(),
            text: self.out.finish(),
            uses_vectors: self.uses_vectors,
        }
    }

    /// The statement's position, as a C string.
    pub fn site(&self, stmt: &Stmt) -> String {
        let span = self.tables.position(stmt.origin);
        text::string(&self.context.sources.position(span))
    }

    fn timed(&mut self, stmt: &Stmt, print: impl FnOnce(&mut Self)) {
        if std::mem::replace(&mut self.inside_operation, true) {
            return print(self);
        }
        let timer = self.out.fresh("timer");
        emit!(self, "kz_timer {timer} = kz_start_timer(thread);");
        print(self);
        emit!(self, "kz_stop_timer(thread, {timer}, {});", self.site(stmt));
        self.inside_operation = false;
    }

    /// Vector code covers the interior, if it suits the sizes, and scalar code the rest.
    fn run_mixed(
        &mut self,
        seg: &SegOp,
        plan: &strategy::Across,
        range: [&str; 2],
        totals: &[String],
    ) {
        let ([from, to], axis) = (range, seg.last_axis());
        let [low, high, at] = ["low", "high", "at"].map(|stem| self.out.fresh(stem));
        let size = text::atom(axis.size);
        emit!(self, "kz_i64 {low} = kz_max_i64({from}, {});", plan.margins[0]);
        emit!(self, "kz_i64 {high} = kz_min_i64({to}, {size} - {});", plan.margins[1]);
        emit!(
            self,
            "if ({low} >= {high} || !({})) {low} = -1;",
            plan.guard.as_deref().unwrap_or("1")
        );
        emit_open!(self, "for (kz_i64 {at} = {from}; {at} < {to}; {at}++)");
        emit_open!(self, "if ({at} == {low})");
        vector::run(self, plan, [&low, &high], totals);
        emit!(self, "{at} = {high} - 1;");
        self.out.otherwise();
        self.define(&[axis.index], &[at]);
        self.iteration(seg, totals);
        self.out.close();
        self.out.close();
    }
}

impl<'a> Sequential<'a> for Cpu<'a> {
    fn out(&mut self) -> &mut Writer {
        &mut self.out
    }

    fn context(&self) -> &'a Context<'a> {
        self.context
    }

    fn tables<'s>(&'s self) -> &'s Tables
    where
        'a: 's,
    {
        &self.tables
    }

    fn function_name(&self, function: FunctionId) -> String {
        format!("{}{function}", self.prefix)
    }

    fn target_element(&self, target: &Target, array: usize, index: &str) -> String {
        if self.privatised.contains(&target.handle) {
            format!("{}_{array}[{index}]", target.handle)
        } else {
            let start = target.window().starts[array];
            self.element(target.arrays[array], &format!("{} + {index}", text::atom(start)))
        }
    }

    fn segmented(&mut self, stmt: &Stmt, seg: &SegOp) {
        let in_runs = seg.kind() == SegKind::SegScan && seg.fold.operand_count() <= 2;
        let outer = std::mem::replace(&mut self.scatters_in_runs, in_runs);
        let print = |cpu: &mut Self| match seg.level {
            Level::Parallel => cpu.parallel(stmt, seg),
            _ => cpu.segmented_in_order(&stmt.results, seg),
        };
        if self.inside_operation && short_rows::suits(seg) {
            self.scalar_if_short(stmt, seg, print);
        } else {
            self.timed(stmt, print);
        }
        self.scatters_in_runs = outer;
    }

    fn memory(&mut self, stmt: &Stmt, memory: &Memory) {
        match memory {
            Memory::Move { .. } => self.timed(stmt, |cpu| host_memory(cpu, stmt, memory)),
            _ => host_memory(self, stmt, memory),
        }
        if let (Memory::Alloc(sizes), false) = (memory, self.inside_operation) {
            let (site, bytes) = (self.site(stmt), self.tables.element(stmt.results[0]).bytes());
            emit!(self, "kz_count_bytes(thread, {site}, {} * {bytes});", text::count(sizes));
        }
    }

    fn run(&mut self, seg: &SegOp, from: &str, to: &str, totals: &[String]) {
        match Strategy::choose(seg, self).across {
            Some(plan) if plan.margins == [0, 0] && plan.guard.is_none() => {
                vector::run(self, &plan, [from, to], totals);
            }
            Some(plan) => self.run_mixed(seg, &plan, [from, to], totals),
            None => {
                let index = seg.last_axis().index;
                emit_open!(self, "for (kz_i64 {index} = {from}; {index} < {to}; {index}++)");
                self.iteration(seg, totals);
                self.out.close();
            }
        }
    }
}
