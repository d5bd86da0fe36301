//! Prints planned statements as C that runs on one thread.
//!
//! The provided methods make host code on host memory. A back end overrides what differs for it.

use kenaz_base::{PrimOp, PrimType, Sources};
use kenaz_ir::{
    Assert, Atom, Body, Fold, FunctionId, Lambda, Loop, LoopForm, Memory, Op, Operator, Origin,
    Program, SegOp, Stmt, Tables, Target, Type, Var, Version,
};
use rustc_hash::FxHashMap;

use super::{Writer, emit, emit_open, text};

/// What all the printers of one program read.
pub struct Context<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    /// Every target, by its handle.
    pub targets: FxHashMap<Var, &'a Target>,
    /// Every primitive operation, by its result.
    pub primitives: FxHashMap<Var, (PrimOp, PrimType, &'a [Atom])>,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program, sources: &'a Sources) -> Self {
        let (mut targets, mut primitives) = (FxHashMap::default(), FxHashMap::default());
        let stmts = program.functions.values().flat_map(|function| &function.body.stmts);
        for stmt in program.constants.iter().chain(stmts) {
            stmt.walk(&mut |stmt| {
                if let Op::Seg(seg) = &stmt.op {
                    targets.extend(seg.targets.iter().map(|target| (target.handle, target)));
                } else if let Op::Prim(op, ty, args) = &stmt.op {
                    primitives.insert(stmt.results[0], (*op, *ty, &args[..]));
                }
            });
        }
        Context { program, sources, targets, primitives }
    }
}

pub trait Sequential<'a> {
    fn out(&mut self) -> &mut Writer;

    fn context(&self) -> &'a Context<'a>;

    fn tables<'s>(&'s self) -> &'s Tables
    where
        'a: 's,
    {
        &self.context().program.tables
    }

    fn buffer_type(&self, _element: PrimType) -> String {
        "kz_buffer".to_string()
    }

    /// An element of a buffer, as an lvalue.
    fn element(&self, buffer: Var, index: &str) -> String {
        format!("(({} *){buffer}.data)[{index}]", text::scalar_type(self.tables().element(buffer)))
    }

    /// An element of a target's array, as an lvalue.
    fn target_element(&self, target: &Target, array: usize, index: &str) -> String {
        let start = target.window().starts[array];
        self.element(target.arrays[array], &format!("{} + {index}", text::atom(start)))
    }

    fn function_name(&self, function: FunctionId) -> String {
        function.to_string()
    }

    fn memory(&mut self, stmt: &Stmt, memory: &Memory) {
        host_memory(self, stmt, memory);
    }

    /// Binds a buffer that holds these constants. Only the program's constants have tables.
    fn table(&mut self, buffer: Var, values: &[kenaz_base::Scalar]) {
        let data = static_table(self.out(), values);
        emit!(self, "kz_buffer {buffer} = {{NULL, (void *){data}}};");
    }

    /// What happens once an assertion has failed.
    fn fail(&mut self, assert: &Assert, origin: Origin) {
        let (format, values) = text::failure(assert, origin, self.tables(), self.context().sources);
        let values = values.into_iter().map(|value| {
            let sign = if self.tables().element(value) == PrimType::U64 { "unsigned " } else { "" };
            format!(", ({sign}long long){}", text::atom(value))
        });
        let values: String = values.collect();
        emit!(self, "return kz_fail(thread, {format}{values});");
    }

    fn trace(&mut self, label: &str, value: Atom) {
        let ty = self.tables().element(value);
        let data = format!("&({}){{{}}}", text::scalar_type(ty), text::atom(value));
        emit!(
            self,
            "kz_trace({}, {}, 0, NULL, {data});",
            text::string(label),
            text::element_tag(ty)
        );
    }

    fn call(&mut self, stmt: &Stmt, function: FunctionId, args: &[Atom]) {
        self.declare(&stmt.results);
        let results = stmt.results.iter().map(|result| format!("&{result}"));
        let args = ["thread".to_string()].into_iter().chain(results).chain(text::atoms(args));
        let frames = text::frames(stmt.origin, self.tables(), self.context().sources);
        emit!(
            self,
            "if ({}({}))",
            self.function_name(function),
            args.collect::<Vec<_>>().join(", ")
        );
        emit!(self, "  return kz_fail_more(thread, {});", text::string(&frames));
    }

    fn segmented(&mut self, stmt: &Stmt, seg: &SegOp) {
        self.segmented_in_order(&stmt.results, seg);
    }

    fn write(&mut self, handle: Var, index: Atom, values: &[Atom]) {
        self.write_alone(handle, index, values);
    }

    /// Combines values into a target that no other thread writes.
    fn write_alone(&mut self, handle: Var, index: Atom, values: &[Atom]) {
        let target = self.context().targets[&handle];
        let places: Vec<String> = (0..target.arrays.len())
            .map(|array| self.target_element(target, array, &text::atom(index)))
            .collect();
        let operator = target.operator.as_ref().expect("only combining targets remain");
        self.apply(&operator.lambda, &[places.clone(), text::atoms(values)].concat(), &places);
    }

    // What follows is the same everywhere.

    fn type_name(&self, var: Var) -> String {
        match self.tables().types[var] {
            Type::Buffer(element) => self.buffer_type(element),
            ref ty => text::scalar_type(ty.element()),
        }
    }

    fn declare(&mut self, vars: &[Var]) {
        for &var in vars {
            emit!(self, "{} {var};", self.type_name(var));
        }
    }

    fn define(&mut self, vars: &[Var], values: &[String]) {
        for (&var, value) in vars.iter().zip(values) {
            emit!(self, "{} {var} = {value};", self.type_name(var));
        }
    }

    /// Prints a body, and assigns its results to lvalues that it does not read.
    fn body_into(&mut self, body: &Body, places: &[String]) {
        self.stmts(&body.stmts);
        for (place, &result) in places.iter().zip(&body.results) {
            emit!(self, "{place} = {};", text::atom(result));
        }
    }

    /// `places = lambda(args)`, in a block of its own. The places may be among the arguments.
    fn apply(&mut self, lambda: &Lambda, args: &[String], places: &[String]) {
        self.out().open("");
        self.define(&lambda.params, args);
        self.body_into(&lambda.body, places);
        self.out().close();
    }

    /// `places = left op right`, for a fold's operators side by side.
    fn combine(
        &mut self,
        operators: &[Operator],
        left: &[String],
        right: &[String],
        places: &[String],
    ) {
        let mut first = 0;
        for operator in operators {
            let group = first..first + operator.neutral.len();
            first = group.end;
            let args = [&left[group.clone()], &right[group.clone()]].concat();
            self.apply(&operator.lambda, &args, &places[group]);
        }
    }

    /// Declares variables that hold a fold's neutral elements.
    fn accumulators(&mut self, fold: &Fold) -> Vec<String> {
        let declared = fold.neutral().into_iter().map(|neutral| {
            let (name, ty) = (self.out().fresh("total"), self.tables().element(neutral));
            emit!(self, "{} {name} = {};", text::scalar_type(ty), text::atom(neutral));
            name
        });
        declared.collect()
    }

    /// One iteration of a segmented operation, whose indices are bound.
    fn iteration(&mut self, seg: &SegOp, totals: &[String]) {
        self.stmts(&seg.body.stmts);
        let values = text::atoms(&seg.body.results);
        self.combine(seg.fold.operators(), totals, &values, totals);
        if let Fold::Scan { post, .. } = &seg.fold {
            self.apply(post, &[totals, &values[totals.len()..]].concat(), &[]);
        }
    }

    /// The iterations of the last axis from `from` up to `to`.
    fn run(&mut self, seg: &SegOp, from: &str, to: &str, totals: &[String]) {
        let index = seg.last_axis().index;
        emit_open!(self, "for (kz_i64 {index} = {from}; {index} < {to}; {index}++)");
        self.iteration(seg, totals);
        self.out().close();
    }

    fn segmented_in_order(&mut self, results: &[Var], seg: &SegOp) {
        let outer = &seg.space[..seg.space.len() - 1];
        for axis in outer {
            let (index, size) = (axis.index, text::atom(axis.size));
            emit_open!(self, "for (kz_i64 {index} = 0; {index} < {size}; {index}++)");
        }
        let totals = self.accumulators(&seg.fold);
        self.run(seg, "0", &text::atom(seg.last_axis().size), &totals);
        match &seg.fold {
            Fold::Reduce { finish, .. } if !outer.is_empty() => self.apply(finish, &totals, &[]),
            _ => self.define(results, &totals),
        }
        outer.iter().for_each(|_| self.out().close());
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.op {
            Op::Atom(value) => self.define(&stmt.results, &[text::atom(*value)]),
            Op::Prim(op, ty, args) => {
                self.define(&stmt.results, &[text::prim(*op, *ty, &text::atoms(args))]);
            }
            Op::Assert(assert) => {
                emit_open!(self, "if (!{})", text::atom(assert.condition));
                self.fail(assert, stmt.origin);
                self.out().close();
            }
            Op::Trace(label, value) => self.trace(label, *value),
            Op::Tuning(name, otherwise) => {
                let call = format!("kz_tuning(thread, {}, {otherwise})", text::string(name));
                self.define(&stmt.results, &[call]);
            }
            // Only a GPU's host code has a choice.
            Op::Threshold(threshold) => {
                let taken = threshold.version != Version::Blocks;
                self.define(&stmt.results, &[text::atom(taken.into())]);
            }
            Op::Park(buffer) => self.define(&stmt.results, &[format!("kz_park({buffer})")]),
            Op::Unpark(parked) => {
                self.define(&stmt.results, &[format!("kz_unpark({})", text::atom(*parked))]);
            }
            Op::Table(values) => self.table(stmt.results[0], values),
            Op::If(condition, yes, no) => {
                self.declare(&stmt.results);
                let places: Vec<String> = stmt.results.iter().map(Var::to_string).collect();
                emit_open!(self, "if ({})", text::atom(*condition));
                self.body_into(yes, &places);
                if !(no.stmts.is_empty() && places.is_empty()) {
                    self.out().otherwise();
                    self.body_into(no, &places);
                }
                self.out().close();
            }
            Op::Loop(repeat) => self.repeat(&stmt.results, repeat),
            Op::Call(function, args) => self.call(stmt, *function, args),
            Op::Seg(seg) => self.segmented(stmt, seg),
            Op::Write { handle, indices, values } => self.write(*handle, indices[0], values),
            Op::Memory(memory) => self.memory(stmt, memory),
            op => unreachable!("memory planning leaves no {op:?}"),
        }
    }

    /// The results hold the state, and each trip reads it into the parameters.
    fn repeat(&mut self, results: &[Var], repeat: &Loop) {
        self.define(results, &text::atoms(&repeat.init));
        let state: Vec<String> = results.iter().map(Var::to_string).collect();
        match repeat.form {
            LoopForm::For { counter, bound } => {
                let (ty, bound) = (self.type_name(counter), text::atom(bound));
                emit_open!(self, "for ({ty} {counter} = 0; {counter} < {bound}; {counter}++)");
            }
            LoopForm::While(flag) => {
                let position = repeat.params.iter().position(|&param| param == flag);
                emit_open!(self, "while ({})", state[position.expect("the flag is a parameter")]);
            }
        }
        self.define(&repeat.params, &state);
        self.body_into(&repeat.body, &state);
        self.out().close();
    }
}

/// Declares a static array, and gives its name. Floats are written as their bits, which are constant
/// expressions even for NaN.
pub fn static_table(out: &mut Writer, values: &[kenaz_base::Scalar]) -> String {
    let name = out.fresh("table");
    let ty = values.first().map_or(PrimType::U8, |value| value.ty().unsigned());
    emit_open!(out, "static const kz_{ty} {name}[] __attribute__((aligned(64))) =");
    for row in values.chunks(16) {
        let row = row.iter().map(|value| kenaz_base::Scalar::from_bits(ty, value.bits()).bits());
        emit!(out, "{}", row.map(|bits| format!("{bits}u,")).collect::<String>());
    }
    emit!(out, "0");
    out.close_with(";");
    name
}

/// Memory operations on host buffers.
pub fn host_memory<'a>(code: &mut (impl Sequential<'a> + ?Sized), stmt: &Stmt, memory: &Memory) {
    match memory {
        Memory::Alloc(sizes) => {
            let (buffer, count) = (stmt.results[0], text::count(sizes));
            let bytes = code.tables().element(buffer).bytes();
            emit!(code, "kz_buffer {buffer} = kz_alloc(thread, {count}, {bytes});");
            emit!(code, "if (!{buffer}.block) return 1;");
        }
        Memory::Load(buffer, index) => {
            code.define(&stmt.results, &[code.element(*buffer, &text::atom(*index))]);
        }
        Memory::Store(buffer, index, value) => {
            emit!(code, "{} = {};", code.element(*buffer, &text::atom(*index)), text::atom(*value));
        }
        Memory::Move { to, to_start, from, from_start, count } => {
            let bytes = code.tables().element(*to).bytes();
            let to = code.element(*to, &text::atom(*to_start));
            let from = code.element(*from, &text::atom(*from_start));
            emit!(code, "kz_move(thread, &{to}, &{from}, {} * {bytes});", text::atom(*count));
        }
        Memory::Trace { label, buffer, shape } => {
            let (label, tag) =
                (text::string(label), text::element_tag(code.tables().element(*buffer)));
            let sizes = format!("(int64_t[]){{{}}}", text::atoms(shape).join(", "));
            emit!(code, "kz_trace({label}, {tag}, {}, {sizes}, {buffer}.data);", shape.len());
        }
        Memory::Retain(buffer) => emit!(code, "kz_retain({buffer}.block);"),
        Memory::Release(buffer) => emit!(code, "kz_release(thread, {buffer}.block);"),
    }
}
