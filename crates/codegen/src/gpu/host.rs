//! Prints the host's code, whose buffers are on the device.

use indexmap::IndexSet;
use kenaz_base::{Diagnostic, Scalar};
use kenaz_ir::{Atom, FunctionId, Level, Memory, Op, SegOp, Stmt, Var, VarSet};
use rustc_hash::FxHashMap;

use super::device::Device;
use super::folds::has_narrow_values;
use super::kernel::Launch;
use super::survey::{Survey, survey};
use crate::c::thresholds::{self, Thresholds};
use crate::c::{Context, Sequential, Writer, emit, static_table, text};
use crate::cpu::Cpu;

pub struct Host<'a> {
    pub out: Writer,
    pub device: Device<'a>,
    /// Prints what runs on host copies.
    pub cpu: Cpu<'a>,
    /// Those that are also needed as CPU code.
    pub cpu_functions: IndexSet<FunctionId>,
    pub warnings: Vec<Diagnostic>,
    /// Whether some parallel operation runs on host copies.
    pub uses_threads: bool,
    pub thresholds: Thresholds,
    pub uses: FxHashMap<Var, usize>,
    /// The thresholds of nests that have a flat version, though their sizes vary.
    pub flattened: VarSet,
    /// Set inside such a nest, whose other versions are then worth no warning.
    has_flat_version: bool,
}

pub fn count_uses(stmts: &[Stmt], results: &[Atom], uses: &mut FxHashMap<Var, usize>) {
    let mut count =
        |atom: Atom| atom.as_var().into_iter().for_each(|v| *uses.entry(v).or_default() += 1);
    results.iter().copied().for_each(&mut count);
    stmts.iter().for_each(|stmt| stmt.op.for_each_operand(&mut count));
    for body in stmts.iter().flat_map(|stmt| stmt.op.bodies()) {
        count_uses(&body.stmts, &body.results, uses);
    }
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
            uses_threads: false,
            thresholds: thresholds::name_all(program),
            uses,
            flattened: VarSet::default(),
            has_flat_version: false,
        }
    }

    pub fn survey(&self, stmts: &[Stmt]) -> Result<Survey, &'static str> {
        survey(stmts, self.context().program, self.device.calls)
    }

    pub fn launch(&mut self, stmt: &Stmt, launch: &Launch, survey: &Survey) {
        self.stmts(&survey.arrays.sizes.stmts);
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
        if !survey.arrays.is_elastic() {
            return emit!(self, "if ({}(thread, &operation)) return 1;", launch.function);
        }
        if !self.has_flat_version {
            self.warn(
                stmt,
                "this parallel operation makes arrays whose sizes vary".to_string(),
                "each gets room for the longest, which the GPU runs the operation more than once to find",
            );
        }
        let spoiled: String = survey.spoiled.iter().map(|buffer| format!("{buffer}, ")).collect();
        let ([of_thread, of_block], count) = (survey.arrays.elastic_bytes, survey.spoiled.len());
        emit!(self, "kz_buffer spoiled[] = {{{spoiled}{{0}}}};");
        let fields = format!("{}, {{{of_thread}, {of_block}}}, spoiled, {count}", launch.function);
        emit!(self, "kz_elastic_arrays arrays = {{{fields}}};");
        emit!(self, "if (kz_gpu_run_elastic(thread, &operation, &arrays)) return 1;");
    }

    /// Assigns what the last kernel has left. Unless it is needed, the host does not wait for it.
    pub fn fetch(&mut self, results: &[Var]) {
        if results.iter().any(|result| self.uses.contains_key(result)) {
            emit!(self, "uint64_t words[{}];", results.len());
            emit!(self, "if (kz_gpu_results(thread, words, {})) return 1;", results.len());
            for (position, result) in results.iter().enumerate() {
                emit!(self, "__builtin_memcpy(&{result}, &words[{position}], sizeof {result});");
            }
        }
    }

    pub fn kernel_survey(&self, stmt: &Stmt, seg: &SegOp) -> Result<Survey, &'static str> {
        let survey = self.survey(std::slice::from_ref(stmt))?;
        if seg.level == Level::Ordered {
            Err("its operator combines whole arrays")
        } else if !has_narrow_values(seg, self.tables()) {
            Err("its operator combines too many values")
        } else {
            Ok(survey)
        }
    }

    fn warn(&mut self, stmt: &Stmt, message: String, help: &str) {
        let sources = self.context().sources;
        let frames: Vec<_> = self.tables().frames(stmt.origin).collect();
        let own = frames.iter().find(|span| !sources.file(span.file).path.starts_with("/prelude/"));
        let warning = Diagnostic::warning(*own.unwrap_or(&frames[0]), message).help(help);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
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
            stmts = &stmts[1..];
            match &stmt.op {
                Op::Threshold(threshold) => self.compare(stmt.results[0], threshold, stmts),
                Op::If(Atom::Var(taken), ..) if self.flattened.contains(taken) => {
                    let outer = std::mem::replace(&mut self.has_flat_version, true);
                    self.stmt(stmt);
                    self.has_flat_version = outer;
                }
                _ => self.stmt(stmt),
            }
        }
    }

    fn segmented(&mut self, stmt: &Stmt, seg: &SegOp) {
        if seg.level == Level::Sequential && self.try_serial_kernel(std::slice::from_ref(stmt)) {
            return;
        }
        let survey = match self.kernel_survey(stmt, seg) {
            Ok(survey) => survey,
            Err(reason) => {
                let message = format!("this parallel operation runs on the host, because {reason}");
                self.warn(stmt, message, "its arrays are copied from the GPU and back");
                self.uses_threads = true;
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
