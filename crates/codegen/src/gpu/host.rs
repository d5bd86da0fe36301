//! Prints the host's code, whose buffers are on the device.

use indexmap::IndexSet;
use kenaz_base::{Diagnostic, Scalar};
use kenaz_ir::{Atom, FunctionId, Level, Memory, Op, SegOp, Stmt, Var};
use rustc_hash::FxHashMap;

use super::device::Device;
use super::kernel::{Launch, Record};
use super::survey::{Survey, survey};
use crate::c::{Context, Sequential, Writer, emit, static_table, text};
use crate::cpu::Cpu;

/// As many as `kz_report` has room for.
const RESULT_WORDS: usize = 128;
/// A block's shared memory must hold a few dozen of a fold's values.
const WIDEST_VALUE: usize = 256;

pub struct Host<'a> {
    pub out: Writer,
    pub device: Device<'a>,
    /// Prints what runs on host copies.
    pub cpu: Cpu<'a>,
    /// Those that are also needed as CPU code.
    pub cpu_functions: IndexSet<FunctionId>,
    pub warnings: Vec<Diagnostic>,
    uses: FxHashMap<Var, usize>,
}

fn count_uses(stmts: &[Stmt], results: &[Atom], uses: &mut FxHashMap<Var, usize>) {
    let mut count =
        |atom: Atom| atom.as_var().into_iter().for_each(|v| *uses.entry(v).or_default() += 1);
    results.iter().copied().for_each(&mut count);
    stmts.iter().for_each(|stmt| stmt.op.for_each_operand(&mut count));
    for body in stmts.iter().flat_map(|stmt| stmt.op.bodies()) {
        count_uses(&body.stmts, &body.results, uses);
    }
}

fn touches_element(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Memory(Memory::Load(..) | Memory::Store(..)))
}

impl<'a> Host<'a> {
    pub fn new(device: Device<'a>) -> Self {
        let (program, mut uses) = (device.context().program, FxHashMap::default());
        count_uses(&program.constants, &[], &mut uses);
        for function in program.functions.values() {
            count_uses(&function.body.stmts, &function.body.results, &mut uses);
        }
        let (out, cpu_functions) = (Writer::default(), IndexSet::new());
        Host {
            out,
            cpu: Cpu::new(device.context(), "cpu_"),
            device,
            cpu_functions,
            warnings: Vec::new(),
            uses,
        }
    }

    fn survey(&self, stmts: &[Stmt]) -> Result<Survey, &'static str> {
        survey(stmts, self.context().program, self.device.calls)
    }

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
    fn serial_run(&self, stmts: &[Stmt]) -> usize {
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

    fn try_serial_kernel(&mut self, stmts: &[Stmt]) -> bool {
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

    fn launch(&mut self, stmt: &Stmt, launch: &Launch, survey: &Survey) {
        self.stmts(&survey.sizes.stmts);
        emit!(self, "kz_operation operation = {{{}, {{{}}}}};", launch.number, launch.sizes);
        for (ty, name, value) in &launch.computed {
            emit!(self, "{ty} {name} = {value};");
        }
        let captured = survey.captured.iter().map(|&var| {
            if self.tables().types[var].is_buffer() {
                format!("{var}.data")
            } else {
                var.to_string()
            }
        });
        let names = captured.chain(launch.computed.iter().map(|(_, name, _)| name.clone()));
        let list: String = names.map(|name| format!(", KZ_ARGUMENT({name})")).collect();
        emit!(self, "kz_argument arguments[] = {{[KZ_COMMON_ARGUMENTS - 1] = {{0}}{list}}};");
        emit!(self, "operation.site = {};", self.cpu.site(stmt));
        emit!(self, "operation.arguments = arguments;");
        emit!(self, "operation.argument_count = sizeof arguments / sizeof *arguments;");
        emit!(self, "if ({}(thread, &operation)) return 1;", launch.function);
    }

    /// Assigns what the last kernel has left. Unless it is needed, the host does not wait for it.
    fn fetch(&mut self, results: &[Var]) {
        if results.iter().any(|result| self.uses.contains_key(result)) {
            emit!(self, "uint64_t words[{}];", results.len());
            emit!(self, "if (kz_gpu_results(thread, words, {})) return 1;", results.len());
            for (position, result) in results.iter().enumerate() {
                emit!(self, "__builtin_memcpy(&{result}, &words[{position}], sizeof {result});");
            }
        }
    }

    fn kernel_survey(&self, stmt: &Stmt, seg: &SegOp) -> Result<Survey, &'static str> {
        let survey = self.survey(std::slice::from_ref(stmt))?;
        let value = Record::of(seg.fold.neutral(), self.tables());
        if seg.level == Level::Ordered {
            Err("its operator combines whole arrays")
        } else if value.bytes() > WIDEST_VALUE || value.0.len() > RESULT_WORDS {
            Err("its operator combines too many values")
        } else {
            Ok(survey)
        }
    }

    fn warn(&mut self, stmt: &Stmt, reason: &str) {
        let sources = self.context().sources;
        let frames: Vec<_> = self.tables().frames(stmt.origin).collect();
        let own = frames.iter().find(|span| !sources.file(span.file).path.starts_with("/prelude/"));
        let message = format!("this parallel operation runs on the host, because {reason}");
        let warning = Diagnostic::warning(*own.unwrap_or(&frames[0]), message)
            .help("its arrays are copied from the GPU and back");
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Runs a statement with scalar results as CPU code, where each buffer's name means its copy.
    fn on_host_copies(&mut self, stmt: &Stmt) {
        self.cpu_functions.extend(self.device.calls.reached_from(std::slice::from_ref(stmt)));
        let mut buffers: Vec<Var> = stmt.free_vars(self.tables()).into_iter().collect();
        buffers.retain(|&var| self.tables().types[var].is_buffer());
        let (count, list) = (buffers.len(), buffers.iter().map(|buffer| format!("{buffer}, ")));
        self.declare(&stmt.results);
        self.out.open("");
        emit!(
            self,
            "kz_buffer buffers[] = {{{}{{0}}}}, copies[{count} + 1];",
            list.collect::<String>()
        );
        emit!(self, "if (kz_gpu_copy_out(thread, buffers, copies, {count})) return 1;");
        for &result in &stmt.results {
            emit!(self, "{} *{result}_place = &{result};", self.type_name(result));
        }
        self.out.open("");
        std::mem::swap(self.cpu.out(), &mut self.out);
        self.cpu.define(&buffers, &(0..count).map(|n| format!("copies[{n}]")).collect::<Vec<_>>());
        self.cpu.stmt(stmt);
        std::mem::swap(self.cpu.out(), &mut self.out);
        stmt.results.iter().for_each(|result| emit!(self, "*{result}_place = {result};"));
        self.out.close();
        emit!(self, "if (kz_gpu_copy_back(thread, buffers, copies, {count})) return 1;");
        self.out.close();
    }
}

impl<'a> Sequential<'a> for Host<'a> {
    fn out(&mut self) -> &mut Writer {
        &mut self.out
    }

    fn context(&self) -> &'a Context<'a> {
        self.device.context()
    }

    fn stmts(&mut self, mut stmts: &[Stmt]) {
        while let Some(stmt) = stmts.first() {
            let run = self.serial_run(stmts);
            if run > 0 && self.try_serial_kernel(&stmts[..run]) {
                stmts = &stmts[run..];
                continue;
            }
            // A kernel that is still running may have failed first.
            if let Op::Assert(assert) = &stmt.op {
                emit!(
                    self,
                    "if (!{} && kz_gpu_check(thread)) return 1;",
                    text::atom(assert.condition)
                );
            }
            self.stmt(stmt);
            stmts = &stmts[1..];
        }
    }

    fn segmented(&mut self, stmt: &Stmt, seg: &SegOp) {
        let survey = match self.kernel_survey(stmt, seg) {
            Ok(survey) => survey,
            Err(reason) => {
                self.warn(stmt, reason);
                return self.on_host_copies(stmt);
            }
        };
        let launch = self.device.operation(seg, &survey);
        self.define(&stmt.results, &text::atoms(&seg.fold.neutral()));
        let empty_has_totals = seg.space.len() > 1;
        let head = format!("if ({} > 0)", text::atom(seg.last_axis().size));
        self.out.open(if empty_has_totals { "" } else { &head });
        self.launch(stmt, &launch, &survey);
        self.fetch(&stmt.results);
        self.out.close();
    }

    fn table(&mut self, buffer: Var, values: &[Scalar]) {
        let data = static_table(&mut self.out, values);
        let bytes = values.len() * self.tables().element(buffer).bytes();
        emit!(self, "kz_buffer {buffer} = kz_gpu_upload(thread, {data}, {bytes});");
        emit!(self, "if (!{buffer}.block) return 1;");
    }

    fn memory(&mut self, stmt: &Stmt, memory: &Memory) {
        let tables = &self.context().program.tables;
        let bytes = |buffer: Var, count: Atom| {
            format!("{} * {}", text::atom(count), tables.element(buffer).bytes())
        };
        let call = match *memory {
            Memory::Alloc(ref sizes) => {
                let (buffer, count) = (stmt.results[0], text::count(sizes));
                let size = tables.element(buffer).bytes();
                emit!(self, "kz_buffer {buffer} = kz_gpu_alloc(thread, {count}, {size});");
                format!("!{buffer}.block")
            }
            Memory::Load(buffer, index) => {
                self.declare(&stmt.results);
                let (value, offset) = (stmt.results[0], bytes(buffer, index));
                format!("kz_gpu_load(thread, &{value}, {buffer}, {offset}, sizeof {value})")
            }
            Memory::Store(buffer, index, value) => {
                let (ty, offset) =
                    (text::scalar_type(tables.element(buffer)), bytes(buffer, index));
                let value = text::atom(value);
                format!(
                    "kz_gpu_store(thread, {buffer}, {offset}, &({ty}){{{value}}}, sizeof({ty}))"
                )
            }
            Memory::Move { to, to_start, from, from_start, count } => {
                let [to_start, from_start, count] =
                    [to_start, from_start, count].map(|n| bytes(to, n));
                format!("kz_gpu_move(thread, {to}, {to_start}, {from}, {from_start}, {count})")
            }
            Memory::Trace { .. } => return self.on_host_copies(stmt),
            Memory::Retain(_) | Memory::Release(_) => {
                return crate::c::host_memory(self, stmt, memory);
            }
        };
        emit!(self, "if ({call}) return 1;");
    }
}
