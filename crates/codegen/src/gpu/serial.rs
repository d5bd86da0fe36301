//! Runs sequential code that touches several elements as a kernel of one thread.

use kenaz_ir::{Level, Memory, Op, Stmt, Var};
use rustc_hash::FxHashMap;

use super::folds::RESULT_WORDS;
use super::host::{Host, count_uses};
use crate::c::{Sequential, emit};

fn touches_element(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Memory(Memory::Load(..) | Memory::Store(..)))
}

impl Host<'_> {
    /// Whether one GPU thread would lose no parallelism by running it.
    fn is_serial(&self, stmt: &Stmt) -> bool {
        let mut is_parallel = |stmt: &Stmt| match &stmt.op {
            Op::Seg(seg) => seg.level != Level::Sequential,
            Op::Memory(Memory::Move { .. }) => true,
            _ => false,
        };
        let functions = &self.context().program.functions;
        let called = self.device.calls.reached_from(std::slice::from_ref(stmt));
        !(stmt.any(&mut is_parallel)
            || called.iter().any(|id| functions[id].body.any(&mut is_parallel))
            || stmt.results.iter().any(|&result| self.tables().types[result].is_buffer())
            || matches!(stmt.op, Op::Memory(Memory::Retain(_) | Memory::Release(_))))
    }

    /// How many of the first statements are better run by one GPU thread than by the host, which
    /// waits for the device at each element.
    pub fn serial_run(&self, stmts: &[Stmt]) -> usize {
        let trips = |stmt: &Stmt| match stmt.op {
            _ if !stmt.any(&mut touches_element) => 0,
            Op::Memory(_) => 1,
            _ => 2,
        };
        if trips(&stmts[0]) == 0 {
            return 0;
        }
        // Long computations that need no element stay on the faster processor.
        let joins = |stmt: &&Stmt| {
            self.is_serial(stmt)
                && (trips(stmt) > 0 || matches!(stmt.op, Op::Prim(..) | Op::Assert(_)))
        };
        let run: Vec<usize> =
            stmts.iter().take_while(joins).take(RESULT_WORDS).map(trips).collect();
        let length = run.iter().rposition(|&trips| trips > 0).map_or(0, |last| last + 1);
        if run.iter().sum::<usize>() > 1 { length } else { 0 }
    }

    pub fn try_serial_kernel(&mut self, stmts: &[Stmt]) -> bool {
        let mut inside = FxHashMap::default();
        count_uses(stmts, &[], &mut inside);
        let bound = stmts.iter().flat_map(|stmt| stmt.results.iter().copied());
        let results: Vec<Var> = bound.filter(|var| self.uses.get(var) != inside.get(var)).collect();
        let Some(survey) = self.survey(stmts).ok().filter(|_| results.len() <= RESULT_WORDS) else {
            return false;
        };
        let launch = self.device.serial(stmts, &results, &survey);
        self.declare(&results);
        self.out.open("");
        self.launch(&stmts[0], &launch, &survey);
        self.fetch(&results);
        if survey.fallible {
            // What the host does next may rest on these checks.
            emit!(self, "if (kz_gpu_check(thread)) return 1;");
        }
        self.out.close();
        true
    }
}
