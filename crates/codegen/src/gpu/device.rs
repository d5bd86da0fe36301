//! Prints what one GPU thread runs, and collects the text of all kernels.

use kenaz_base::PrimType;
use kenaz_ir::{Assert, Atom, FunctionId, Memory, Origin, Stmt, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::{Home, Owner};
use super::calls::Calls;
use super::frame::Frame;
use super::{Dialect, bins};
use crate::c::{Context, Sequential, Writer, emit, emit_open, host_memory, text};
use crate::runtime_files;

/// As many as `kz_failure` has room for.
const FAILURE_VALUES: usize = 48;
pub const RETURN: &str = "return 1";

pub struct Device<'a> {
    out: Writer,
    context: &'a Context<'a>,
    pub calls: &'a Calls,
    pub dialect: Dialect,
    /// For each operation, the fields of its `kz_operation_form`.
    pub forms: Vec<String>,
    /// For each check and call, the host's expression that reports its failure.
    pub messages: Vec<String>,
    pub frame: Frame,
    pub homes: FxHashMap<Var, Home>,
    /// Whether a buffer may be in shared memory.
    pub may_share: bool,
    /// The statement with which a thread gives up after a failure.
    pub escape: String,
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
            frame: Frame::default(),
            homes: FxHashMap::default(),
            may_share: false,
            escape: RETURN.to_string(),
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

    fn allocate(&mut self, buffer: Var, sizes: &[Atom]) {
        let element = self.tables().element(buffer);
        let bytes = element.bytes();
        match self.homes[&buffer].clone() {
            Home::Registers(length) => {
                emit!(self, "{} {buffer}[{length}];", text::scalar_type(element));
            }
            Home::Private => {
                let place = place_of(buffer);
                emit!(self, "kz_buffer {buffer} = kz_private(context, {place}, {bytes});");
            }
            Home::Shared(slot) => {
                emit!(self, "kz_buffer {buffer} = kz_shared(context, {});", slot_name(slot));
            }
            Home::Elastic { owner, place, rivals } => {
                let owner = if owner == Owner::Block { "KZ_OF_BLOCK" } else { "KZ_OF_THREAD" };
                let count = text::count(sizes);
                emit!(self, "if (kz_lacks_room(context, {owner}, {count})) {};", self.escape);
                let at =
                    |n| format!("kz_elastic(context, {owner}, {}, {bytes})", place + n * bytes);
                let taken: Vec<String> =
                    rivals.iter().map(|rival| format!("{buffer}.data == {rival}.data")).collect();
                emit!(self, "kz_buffer {buffer} = {};", at(0));
                for next in 1..=rivals.len() {
                    emit!(self, "if ({}) {buffer} = {};", taken.join(" || "), at(next));
                }
            }
        }
    }

    /// Prints the statement that `access` makes of an element, which it is given as an lvalue.
    fn with_element(&mut self, buffer: Var, index: &str, access: impl Fn(&str) -> String) {
        if self.may_share && matches!(self.homes.get(&buffer), None | Some(Home::Shared(_))) {
            let ty = text::scalar_type(self.tables().element(buffer));
            emit!(self, "KZ_WITH_ADDRESS({ty}, {buffer}, {index}, {})", access("*at"));
        } else {
            emit!(self, "{};", access(&self.element(buffer, index)));
        }
    }

    /// Combines values into a target that no other thread writes.
    fn write_own(&mut self, handle: Var, index: Atom, values: &[Atom]) {
        let target = self.context.targets[&handle];
        let starts = &target.window().starts;
        let places = starts.iter().map(|&at| format!("{} + {}", text::atom(at), text::atom(index)));
        let places: Vec<(Var, String)> = target.arrays.iter().copied().zip(places).collect();
        let bins: Vec<String> = places.iter().map(|_| self.out.fresh("bin")).collect();
        for ((buffer, place), bin) in places.iter().zip(&bins) {
            emit!(self, "{} {bin};", text::scalar_type(self.tables().element(*buffer)));
            self.with_element(*buffer, place, |element| format!("{bin} = {element}"));
        }
        let operator = target.operator.as_ref().expect("only combining targets remain");
        self.apply(&operator.lambda, &[bins.clone(), text::atoms(values)].concat(), &bins);
        for ((buffer, place), bin) in places.iter().zip(&bins) {
            self.with_element(*buffer, place, |element| format!("{element} = {bin}"));
        }
    }
}

/// The name of the place that the host has given an array among each thread's.
pub fn place_of(buffer: Var) -> String {
    format!("{buffer}_place")
}

/// The name of the offset that the host has given a slot of shared memory.
pub fn slot_name(slot: usize) -> String {
    format!("slot{slot}")
}

impl<'a> Sequential<'a> for Device<'a> {
    fn out(&mut self) -> &mut Writer {
        &mut self.out
    }

    fn context(&self) -> &'a Context<'a> {
        self.context
    }

    fn element(&self, buffer: Var, index: &str) -> String {
        if let Some(Home::Registers(_)) = self.homes.get(&buffer) {
            return format!("{buffer}[{index}]");
        }
        format!("KZ_AT({}, {buffer}, {index})", text::scalar_type(self.tables().element(buffer)))
    }

    fn memory(&mut self, stmt: &Stmt, memory: &Memory) {
        match *memory {
            Memory::Alloc(ref sizes) => self.allocate(stmt.results[0], sizes),
            Memory::Load(buffer, index) if self.may_share => {
                self.declare(&stmt.results);
                let load = |element: &str| format!("{} = {element}", stmt.results[0]);
                self.with_element(buffer, &text::atom(index), load);
            }
            Memory::Store(buffer, index, value) => {
                let store = |element: &str| format!("{element} = {}", text::atom(value));
                self.with_element(buffer, &text::atom(index), store);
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
        emit!(self, "{};", self.escape);
    }

    fn call(&mut self, stmt: &Stmt, function: FunctionId, args: &[Atom]) {
        self.declare(&stmt.results);
        let results = stmt.results.iter().map(|result| format!(", &{result}"));
        let args = text::atoms(args).into_iter().map(|arg| format!(", {arg}"));
        let frames = text::frames(stmt.origin, self.tables(), self.context.sources);
        let call = self.message(format!("kz_fail_more(thread, {})", text::string(&frames)));
        emit!(self, "if ({function}(context{}))", results.chain(args).collect::<String>());
        emit!(self, "  {{ kz_add_frame(context, {call}); {}; }}", self.escape);
    }

    fn write(&mut self, handle: Var, index: Atom, values: &[Atom]) {
        match self.shared_targets.get(&handle) {
            Some(parts) => parts.iter().for_each(|part| part.update(&mut self.out, index, values)),
            None => self.write_own(handle, index, values),
        }
    }
}
