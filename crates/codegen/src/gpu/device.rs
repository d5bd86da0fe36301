//! Prints what one GPU thread runs, and collects the text of all kernels.

use kenaz_base::PrimType;
use kenaz_ir::{Assert, Atom, FunctionId, Memory, Origin, Stmt, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Calls;
use super::{Dialect, bins};
use crate::c::{Context, Sequential, Writer, emit, emit_open, host_memory, text};
use crate::runtime_files;

/// As many as `kz_failure` has room for.
const FAILURE_VALUES: usize = 48;

pub struct Device<'a> {
    out: Writer,
    context: &'a Context<'a>,
    pub calls: &'a Calls,
    pub dialect: Dialect,
    /// For each operation, the fields of its `kz_operation_form`.
    pub forms: Vec<String>,
    /// For each check and call, the host's expression that reports its failure.
    pub messages: Vec<String>,
    pub small_arrays: FxHashMap<Var, i64>,
    /// The targets that many threads write.
    pub shared_targets: FxHashMap<Var, Vec<bins::Part>>,
    printed: FxHashSet<FunctionId>,
}

impl<'a> Device<'a> {
    pub fn new(context: &'a Context<'a>, calls: &'a Calls, dialect: Dialect) -> Self {
        Device {
            out: Writer::default(),
            context,
            calls,
            dialect,
            forms: Vec::new(),
            messages: Vec::new(),
            small_arrays: FxHashMap::default(),
            shared_targets: FxHashMap::default(),
            printed: FxHashSet::default(),
        }
    }

    /// The whole source of the kernels, and whether they compute with f64.
    pub fn finish(self) -> (String, bool) {
        let kernels = self.out.finish();
        let dialect = format!("gpu/kernels/{}.h", self.dialect.name());
        let files = ["scalar.h", "gpu/launch.h", &dialect, "gpu/kernels/common.h"];
        (runtime_files::join(&files) + &kernels, kernels.contains("_f64"))
    }

    /// Pastes a template of the kernel library.
    pub fn template(&mut self, name: &str) {
        self.out.append(&runtime_files::join(&[&format!("gpu/kernels/{name}.h")]));
    }

    /// Prints the function after those that it calls, unless it has been printed.
    pub fn function(&mut self, id: FunctionId) {
        if !self.printed.insert(id) {
            return;
        }
        let function = &self.context.program.functions[&id];
        self.calls.reached_from(&function.body.stmts).into_iter().for_each(|id| self.function(id));
        let results = function.results.iter().map(|&v| format!(", {} *{v}", self.type_name(v)));
        let params = function.params.iter().map(|&v| format!(", {} {v}", self.type_name(v)));
        let list: String = results.chain(params).collect();
        emit_open!(self, "\nKZ_FUNCTION int {id}(kz_context *context{list})");
        let places: Vec<String> = function.results.iter().map(|var| format!("*{var}")).collect();
        self.body_into(&function.body, &places);
        emit!(self, "return 0;");
        self.out.close();
    }

    fn message(&mut self, report: String) -> usize {
        self.messages.push(report);
        self.messages.len() - 1
    }
}

/// The name of the place that the host has given an array among each thread's.
pub fn place_of(buffer: Var) -> String {
    format!("{buffer}_place")
}

impl<'a> Sequential<'a> for Device<'a> {
    fn out(&mut self) -> &mut Writer {
        &mut self.out
    }

    fn context(&self) -> &'a Context<'a> {
        self.context
    }

    fn element(&self, buffer: Var, index: &str) -> String {
        if self.small_arrays.contains_key(&buffer) {
            return format!("{buffer}[{index}]");
        }
        format!("KZ_AT({}, {buffer}, {index})", text::scalar_type(self.tables().element(buffer)))
    }

    fn memory(&mut self, stmt: &Stmt, memory: &Memory) {
        match *memory {
            Memory::Alloc(_) => {
                let (buffer, element) = (stmt.results[0], self.tables().element(stmt.results[0]));
                if let Some(length) = self.small_arrays.get(&buffer) {
                    emit!(self, "{} {buffer}[{length}];", text::scalar_type(element));
                } else {
                    let (place, bytes) = (place_of(buffer), element.bytes());
                    emit!(self, "kz_buffer {buffer} = kz_private(context, {place}, {bytes});");
                }
            }
            Memory::Retain(_) | Memory::Release(_) => {}
            _ => host_memory(self, stmt, memory),
        }
    }

    fn fail(&mut self, assert: &Assert, origin: Origin) {
        let (mut report, values) =
            text::failure(assert, origin, self.tables(), self.context.sources);
        for (position, &value) in values.iter().enumerate() {
            let sign = if self.tables().element(value) == PrimType::U64 { "unsigned " } else { "" };
            report += &format!(", ({sign}long long)values[{}]", position.min(FAILURE_VALUES - 1));
        }
        let check = self.message(format!("kz_fail(thread, {report})"));
        emit_open!(self, "if (kz_fail(context, {check}))");
        for (position, &value) in values.iter().enumerate().take(FAILURE_VALUES) {
            emit!(self, "KZ_FAILURE.values[{position}] = {};", text::atom(value));
        }
        self.out.close();
        emit!(self, "return 1;");
    }

    fn call(&mut self, stmt: &Stmt, function: FunctionId, args: &[Atom]) {
        self.declare(&stmt.results);
        let results = stmt.results.iter().map(|result| format!(", &{result}"));
        let args = text::atoms(args).into_iter().map(|arg| format!(", {arg}"));
        let frames = text::frames(stmt.origin, self.tables(), self.context.sources);
        let call = self.message(format!("kz_fail_more(thread, {})", text::string(&frames)));
        emit!(self, "if ({function}(context{}))", results.chain(args).collect::<String>());
        emit!(self, "  return kz_add_frame(context, {call}), 1;");
    }

    fn write(&mut self, handle: Var, index: Atom, values: &[Atom]) {
        match self.shared_targets.get(&handle) {
            Some(parts) => parts.iter().for_each(|part| part.update(&mut self.out, index, values)),
            None => self.write_alone(handle, index, values),
        }
    }
}
