//! A parallel scan that makes one pass over memory.
//!
//! A chunk scans its own elements into buffers that stay in the cache, waits for the total of the
//! chunks before it, passes the new total on, and only then runs `post`.

use kenaz_ir::{Atom, Body, Builder, Fold, Lambda, Level, Memory, Op, SegOp, Type, Var};

use super::Cpu;
use super::tasks::{Field, Job};
use crate::c::{Sequential, emit, text};

/// A chunk's two phases, and the variables that they share.
struct Phases {
    local: SegOp,
    finish: SegOp,
    first_index: Var,
    kept: Vec<Kept>,
    prefix: Vec<Var>,
}

/// Where a value waits for the second phase. An output that is about to be overwritten serves best:
/// the first phase then reads and writes memory at once, and the second stays in the cache.
struct Kept {
    buffer: Var,
    is_own: bool,
}

/// The buffers whose element at `index` every run of `post` overwrites.
fn outputs(post: &Lambda, index: Var) -> Vec<Var> {
    let stores = post.body.stmts.iter().filter_map(|stmt| match stmt.op {
        Op::Memory(Memory::Store(buffer, at, _)) if at == index.into() => Some(buffer),
        _ => None,
    });
    stores.collect::<kenaz_ir::VarSet>().into_iter().collect()
}

impl Cpu<'_> {
    pub(super) fn parallel_scan(&mut self, job: &Job, results: &[String]) {
        let seg = job.seg;
        let Phases { local, finish, first_index, kept, prefix } = self.phases(seg);
        let bytes: Vec<usize> =
            kept.iter().map(|kept| self.tables.element(kept.buffer).bytes()).collect();
        let kept_bytes = bytes.iter().sum::<usize>().max(1);
        emit!(self, "kz_split split = kz_split_scan({}, {}, {kept_bytes});", job.count, job.work);
        emit!(self, "int64_t turn[1] = {{0}};");
        let mut fields = vec![Field::new("int64_t *", "turn")];
        for (position, neutral) in seg.fold.neutral().into_iter().enumerate() {
            let ty = text::scalar_type(self.tables.element(neutral));
            emit!(self, "{ty} running_{position}[1] = {{{}}};", text::atom(neutral));
            fields.push(Field::new(ty + " *", format!("running_{position}")));
        }
        let running: Vec<String> =
            fields[1..].iter().map(|field| format!("*{}", field.name)).collect();
        let task = self.task(&job.captured, &fields, |cpu| {
            cpu.define(&[first_index], &["start".to_string()]);
            for (Kept { buffer, .. }, bytes) in kept.iter().zip(bytes).filter(|(k, _)| k.is_own) {
                emit!(cpu, "kz_buffer {buffer} = kz_alloc(thread, end - start, {bytes});");
                emit!(cpu, "if (!{buffer}.block) return 1;");
            }
            let totals = cpu.accumulators(&seg.fold);
            cpu.run(&local, "start", "end", &totals);
            emit!(cpu, "if (chunk && kz_await_turn(thread, turn, chunk)) return 1;");
            cpu.define(&prefix, &running);
            cpu.combine(seg.fold.operators(), &running, &totals, &running);
            emit!(cpu, "kz_pass_turn(turn, chunk);");
            cpu.run(&finish, "start", "end", &[]);
            for Kept { buffer, .. } in kept.iter().filter(|kept| kept.is_own) {
                emit!(cpu, "kz_release(thread, {buffer}.block);");
            }
        });
        let workers = "kz_workers(thread, split, false)";
        emit!(self, "if (kz_parallel_in_order({task}, split.chunks, {workers})) return 1;");
        self.assign(results, &running);
    }

    fn phases(&mut self, seg: &SegOp) -> Phases {
        let Fold::Scan { operators, post } = &seg.fold else { unreachable!("a scan") };
        let origin = self.context.program.functions[0].origin;
        let mut b = Builder::new(&mut self.tables, origin);
        let types: Vec<Type> = post.params.iter().map(|&param| b.tables.type_of(param)).collect();
        let first_index = b.tables.var(Type::SIZE);
        let prefix: Vec<Var> =
            types[..seg.fold.operand_count()].iter().map(|ty| b.tables.var(ty.clone())).collect();
        let index = seg.last_axis().index;
        let outside = post.body.free_vars(b.tables);
        let mut outputs = outputs(post, index);
        outputs.retain(|output| outside.contains(output));
        let kept: Vec<Kept> = (types.iter())
            .map(|ty| match outputs.iter().position(|&out| b.tables.element(out) == ty.element()) {
                Some(at) => Kept { buffer: outputs.swap_remove(at), is_own: false },
                None => Kept { buffer: b.tables.var(Type::Buffer(ty.element())), is_own: true },
            })
            .collect();
        let position = |b: &mut Builder, kept: &Kept| {
            if kept.is_own { b.sub(index, first_index) } else { index.into() }
        };

        let params: Vec<Var> = types.iter().map(|ty| b.tables.var(ty.clone())).collect();
        let keep = b.body(|b| {
            for (kept, &value) in kept.iter().zip(&params) {
                let (buffer, at) = (kept.buffer, position(b, kept));
                b.push(Vec::new(), Op::Memory(Memory::Store(buffer, at, value.into())), Vec::new());
            }
            Vec::new()
        });
        let resume = b.body(|b| {
            let mut values: Vec<Atom> = (kept.iter().zip(&types))
                .map(|(kept, ty)| {
                    let load = Memory::Load(kept.buffer, position(b, kept));
                    b.bind(ty.clone(), Op::Memory(load)).into()
                })
                .collect();
            let mut first = 0;
            for operator in operators {
                let group = first..first + operator.neutral.len();
                first = group.end;
                let mut args: Vec<Atom> =
                    prefix[group.clone()].iter().map(|&var| var.into()).collect();
                args.extend(&values[group.clone()]);
                values.splice(group, b.apply(&operator.lambda, &args));
            }
            b.apply(post, &values)
        });
        let phase = |body: Body, fold| SegOp {
            level: Level::Sequential,
            space: seg.space.clone(),
            targets: Vec::new(),
            body,
            fold,
        };
        let post = Lambda { params, body: keep };
        let local = phase(seg.body.clone(), Fold::Scan { operators: operators.clone(), post });
        Phases { local, finish: phase(resume, Fold::None), first_index, kept, prefix }
    }
}
