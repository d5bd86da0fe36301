//! Moves a parallel operation into a function that runs one chunk of it.

use kenaz_ir::{Fold, Level, Op, SegKind, SegOp, Stmt, Type, VarSet};

use super::{Cpu, Strategy, cost};
use crate::c::{Sequential, emit, text};

/// A member of a task's structure, which is a local variable of the same name on both sides.
pub(super) struct Field {
    pub ty: String,
    pub name: String,
}

impl Field {
    pub fn new(ty: impl Into<String>, name: impl Into<String>) -> Field {
        Field { ty: ty.into(), name: name.into() }
    }
}

/// What the schemes for the different operations share.
pub(super) struct Job<'j> {
    pub seg: &'j SegOp,
    pub captured: VarSet,
    /// C expressions: the iterations, and the work of one.
    pub count: String,
    pub work: String,
    /// The last arguments of `kz_split_work`.
    step: String,
    holds_parallel: bool,
}

impl Cpu<'_> {
    pub(super) fn parallel(&mut self, stmt: &Stmt, seg: &SegOp) {
        let captured = stmt.free_vars(&self.tables);
        let writes_outward =
            captured.iter().any(|&var| self.tables.types[var] == Type::Accumulator);
        if writes_outward || seg.space.len() > 1 && !matches!(seg.fold, Fold::None) {
            return self.segmented_in_order(&stmt.results, seg);
        }
        let strategy = Strategy::choose(seg, self);
        let step = match &strategy.across {
            Some(plan) => {
                let guard = plan.guard.as_deref().unwrap_or("1");
                let (least, most) = if plan.unmasked { (1, plan.copies) } else { (plan.copies, 1) };
                format!("{guard} ? {least} * KZ_LANES : 1, {most}")
            }
            None => "1, 1".to_string(),
        };
        let is_parallel = |op: &Op| matches!(op, Op::Seg(seg) if seg.level == Level::Parallel);
        let job = Job {
            seg,
            count: text::count(&seg.sizes()),
            work: cost::work(seg, strategy.cost, &captured),
            captured,
            step,
            holds_parallel: seg.body.any(&mut |stmt| is_parallel(&stmt.op)),
        };
        self.declare(&stmt.results);
        let results: Vec<String> = stmt.results.iter().map(ToString::to_string).collect();
        self.out.open("");
        match seg.kind() {
            SegKind::SegMap => self.parallel_map(&job),
            SegKind::SegRed => self.parallel_reduction(&job, &results),
            SegKind::SegScan => self.parallel_scan(&job, &results),
            SegKind::SegHist => self.parallel_histogram(&job),
        }
        self.out.close();
    }

    /// Declares `split` and `workers`.
    pub(super) fn split(&mut self, job: &Job) {
        let (Job { count, work, step, .. }, row) = (job, text::atom(job.seg.last_axis().size));
        emit!(self, "kz_split split = kz_split_work({count}, {row}, {work}, {step});");
        emit!(self, "int workers = kz_workers(thread, split, {});", job.holds_parallel);
    }

    /// Prints a task whose chunk runs from `start` up to `end`, and declares the structure of what it
    /// captures: `split`, the variables and the fields. Gives the arguments that start it.
    pub(super) fn task(
        &mut self,
        captured: &VarSet,
        fields: &[Field],
        chunk: impl FnOnce(&mut Self),
    ) -> String {
        let name = self.tasks.fresh(&format!("{}task", self.prefix));
        let is_buffer = |cpu: &Self, var| cpu.tables.types[var].is_buffer();
        let caller = std::mem::take(&mut self.out);
        self.out.open("\ntypedef struct");
        emit!(self, "kz_split split;");
        for &var in captured {
            emit!(
                self,
                "{} {var};",
                if is_buffer(self, var) { "void *".into() } else { self.type_name(var) }
            );
        }
        fields.iter().for_each(|Field { ty, name }| emit!(self, "{ty} {name};"));
        self.out.close_with(&format!(" {name}_captures;"));
        let params = "kz_thread *thread, const void *captured, int64_t chunk, int worker";
        let head = format!("KZ_TASK int {name}({params})");
        emit!(self, "{head};");
        let declarations = std::mem::take(&mut self.out).finish();
        self.out.open(&head);
        emit!(self, "const {name}_captures *given = captured;");
        emit!(
            self,
            "kz_i64 start = chunk * given->split.length, end = kz_chunk_end(given->split, chunk);"
        );
        let mut values = vec!["split".to_string()];
        for &var in captured {
            let (read, value) = match is_buffer(self, var) {
                true => (format!("{{NULL, given->{var}}}"), format!("{var}.data")),
                false => (format!("given->{var}"), var.to_string()),
            };
            self.define(&[var], &[read]);
            values.push(value);
        }
        for Field { ty, name } in fields {
            emit!(self, "{ty} {name} = given->{name};");
            values.push(name.clone());
        }
        chunk(self);
        emit!(self, "return 0;");
        self.out.close();
        let task = std::mem::replace(&mut self.out, caller).finish();
        let number = self.task_names.len() + 1;
        let pattern = text::pattern(&format!("{declarations}{task}"), &name);
        let name = self.task_names.entry(pattern).or_insert_with(|| {
            self.tasks.append(&format!("{declarations}#if KZ_IN_PIECE({number})\n{task}#endif\n"));
            name
        });
        let name = name.clone();
        emit!(self, "{name}_captures {name}_given = {{{}}};", values.join(", "));
        format!("thread, {name}, &{name}_given")
    }

    /// The iterations from `start` up to `end`, counted over the whole space.
    pub(super) fn chunk_of_map(&mut self, seg: &SegOp) {
        let outer = &seg.space[..seg.space.len() - 1];
        if outer.is_empty() {
            return self.run(seg, "start", "end", &[]);
        }
        let row = text::atom(seg.last_axis().size);
        emit!(self, "if (start == end) return 0;");
        emit!(self, "kz_i64 from = start % {row}, rest = start / {row};");
        for axis in outer.iter().rev() {
            emit!(self, "kz_i64 {} = rest % {1}; rest /= {1};", axis.index, text::atom(axis.size));
        }
        self.out.open("for (; start < end; from = 0)");
        emit!(self, "kz_i64 to = kz_min_i64({row}, from + end - start);");
        emit!(self, "start += to - from;");
        self.run(seg, "from", "to", &[]);
        for axis in outer.iter().rev() {
            emit!(
                self,
                "if (++{0} < {1}) continue; else {0} = 0;",
                axis.index,
                text::atom(axis.size)
            );
        }
        self.out.close();
    }

    fn parallel_map(&mut self, job: &Job) {
        // No estimate can tell how long the calls of a recursion take.
        let forks = job.seg.body.stmts.iter().any(|stmt| matches!(stmt.op, Op::Park(_)));
        if forks {
            emit!(self, "kz_split split = kz_split_finely({});", job.count);
        } else {
            self.split(job);
        }
        let task = self.task(&job.captured, &[], |cpu| cpu.chunk_of_map(job.seg));
        if forks {
            emit!(self, "if (kz_fork({task}, split.chunks)) return 1;");
        } else {
            emit!(self, "if (kz_run({task}, split, workers)) return 1;");
        }
    }

    /// Each chunk leaves its totals, and the caller combines them in order.
    fn parallel_reduction(&mut self, job: &Job, results: &[String]) {
        let seg = job.seg;
        self.split(job);
        let mut fields = Vec::new();
        for (position, neutral) in seg.fold.neutral().into_iter().enumerate() {
            let ty = text::scalar_type(self.tables.element(neutral));
            emit!(self, "{ty} partial_{position}[KZ_MAX_CHUNKS];");
            fields.push(Field::new(ty + " *", format!("partial_{position}")));
        }
        let partials = |chunk: &str| -> Vec<String> {
            fields.iter().map(|field| format!("{}[{chunk}]", field.name)).collect()
        };
        let task = self.task(&job.captured, &fields, |cpu| {
            let totals = cpu.accumulators(&seg.fold);
            cpu.run(seg, "start", "end", &totals);
            cpu.assign(&partials("chunk"), &totals);
        });
        emit!(self, "if (kz_run({task}, split, workers)) return 1;");
        self.assign(results, &partials("0"));
        self.out.open("for (kz_i64 part = 1; part < split.chunks; part++)");
        self.combine(seg.fold.operators(), results, &partials("part"), results);
        self.out.close();
    }

    pub(super) fn assign(&mut self, places: &[String], values: &[String]) {
        places.iter().zip(values).for_each(|(place, value)| emit!(self, "{place} = {value};"));
    }
}
