//! A parallel histogram with no atomics: the first worker combines into the targets themselves, and
//! each other one into a copy of its own, which is merged afterwards.

use kenaz_ir::Target;

use super::Cpu;
use super::tasks::{Field, Job};
use crate::c::{Sequential, emit, emit_open, text};

fn bins(target: &Target) -> String {
    text::atom(target.window().length)
}

/// The start of one worker's copy of a target's array.
fn copy(target: &Target, array: usize, worker: &str) -> String {
    format!(
        "({}_{array}_copies + ({worker} - 1) * kz_histogram_pitch({}))",
        target.handle,
        bins(target)
    )
}

impl Cpu<'_> {
    pub(super) fn parallel_histogram(&mut self, job: &Job) {
        let targets = &job.seg.targets;
        self.split(job);
        let all_bins = targets.iter().map(|target| format!("(double){}", bins(target)));
        let (work, all_bins) = (&job.work, all_bins.collect::<Vec<_>>().join(" + "));
        emit!(self, "workers = kz_histogram_workers(workers, split.count * {work}, {all_bins});");
        emit!(self, "bool started[workers];");
        emit!(self, "__builtin_memset(started, 0, workers);");
        let mut fields = vec![Field::new("int", "workers"), Field::new("bool *", "started")];
        for target in targets {
            for (array, &buffer) in target.arrays.iter().enumerate() {
                let (element, name) =
                    (self.tables.element(buffer), format!("{}_{array}", target.handle));
                let count = format!("kz_count(workers - 1, kz_histogram_pitch({}))", bins(target));
                emit!(
                    self,
                    "kz_buffer {name}_memory = kz_alloc(thread, {count}, {});",
                    element.bytes()
                );
                emit!(self, "if (!{name}_memory.block) return 1;");
                let field = Field::new(text::scalar_type(element) + " *", name + "_copies");
                emit!(self, "{} {} = {}_{array}_memory.data;", field.ty, field.name, target.handle);
                fields.push(field);
            }
        }
        let task = self.task(&job.captured, &fields, |cpu| {
            targets.iter().for_each(|target| cpu.enter_copy(target));
            emit!(cpu, "if (!started[worker]) started[worker] = true;");
            cpu.privatised.extend(targets.iter().map(|target| target.handle));
            cpu.chunk_of_map(job.seg);
            cpu.privatised.retain(|&handle| targets.iter().all(|target| target.handle != handle));
        });
        emit!(self, "if (kz_parallel({task}, split.chunks, workers)) return 1;");
        for target in targets {
            self.merge_copies(job, target, &fields);
            for array in 0..target.arrays.len() {
                emit!(self, "kz_release(thread, {}_{array}_memory.block);", target.handle);
            }
        }
    }

    /// Points at this worker's arrays, and fills a copy when it is first used.
    fn enter_copy(&mut self, target: &Target) {
        let neutral = &target.operator.as_ref().expect("only combining targets remain").neutral;
        for (array, &neutral) in neutral.iter().enumerate() {
            let (ty, name) = (
                text::scalar_type(self.tables.element(neutral)),
                format!("{}_{array}", target.handle),
            );
            let home = self.target_element(target, array, "0");
            emit!(self, "{ty} *{name} = worker ? {} : &{home};", copy(target, array, "worker"));
            emit!(self, "if (worker && !started[worker])");
            emit!(
                self,
                "  for (kz_i64 bin = 0; bin < {}; bin++) {name}[bin] = {};",
                bins(target),
                text::atom(neutral)
            );
        }
    }

    fn merge_copies(&mut self, job: &Job, target: &Target, fields: &[Field]) {
        let operator = target.operator.as_ref().expect("only combining targets remain");
        self.out.open("if (workers > 1)");
        emit!(
            self,
            "kz_split split = kz_split_work({0}, {0}, 4.0 * workers, 64, 1);",
            bins(target)
        );
        let task = self.task(&job.captured, fields, |cpu| {
            let arrays = 0..target.arrays.len();
            let homes: Vec<String> =
                arrays.clone().map(|array| cpu.target_element(target, array, "bin")).collect();
            let copies = arrays.map(|array| format!("{}[bin]", copy(target, array, "other")));
            emit_open!(cpu, "for (int other = 1; other < workers; other++)");
            emit_open!(cpu, "for (kz_i64 bin = started[other] ? start : end; bin < end; bin++)");
            cpu.apply(
                &operator.lambda,
                &homes.iter().cloned().chain(copies).collect::<Vec<_>>(),
                &homes,
            );
            cpu.out.close();
            cpu.out.close();
        });
        emit!(self, "if (kz_run({task}, split, kz_workers(thread, split, false))) return 1;");
        self.out.close();
    }
}
