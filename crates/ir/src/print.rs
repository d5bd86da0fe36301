//! The IR as text, for people and for tests.

use std::fmt::{self, Display, Write};

use crate::{
    Atom, Body, Fold, Fragment, Lambda, Level, LoopForm, Memory, Mode, Op, Operator, Program,
    SegOp, Stmt, Tables, Threshold, Type, Var, View,
};

impl Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Atom::Var(var) => var.fmt(f),
            Atom::Const(value) if value.ty() == kenaz_base::PrimType::I64 => value.as_i64().fmt(f),
            Atom::Const(value) => value.fmt(f),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Accumulator => f.write_str("accumulator"),
            Type::Buffer(element) => write!(f, "buffer {element}"),
            _ => {
                self.shape().iter().try_for_each(|size| write!(f, "[{size}]"))?;
                self.element().fmt(f)
            }
        }
    }
}

impl Display for View {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let steps = self.steps.iter().map(|step| format!("{} along {}", step.stride, step.axis));
        write!(f, "[{}; {}]", list(&self.start), list(steps))
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer { tables: &self.tables, out: f, depth: 0 };
        self.constants.iter().try_for_each(|stmt| printer.stmt(stmt))?;
        for (id, function) in &self.functions {
            let starred = |vars: &[Var], stars: &[bool]| {
                list(vars.iter().zip(stars).map(|(&var, &star)| {
                    format!("{var}: {}{}", if star { "*" } else { "" }, self.tables.types[var])
                }))
            };
            let params = starred(&function.params, &function.consumed);
            let results = starred(&function.results, &function.fresh);
            write!(printer.out, "\nfunction {id} {}({params}) -> ({results}) ", function.name)?;
            printer.body(&function.body)?;
            writeln!(printer.out)?;
        }
        Ok(())
    }
}

impl Stmt {
    pub fn to_text(&self, tables: &Tables) -> String {
        let mut out = String::new();
        Printer { tables, out: &mut out, depth: 0 }.stmt(self).expect("strings accept all text");
        out
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

struct Printer<'a> {
    tables: &'a Tables,
    out: &'a mut dyn Write,
    depth: usize,
}

impl Printer<'_> {
    fn typed(&self, vars: &[Var]) -> String {
        list(vars.iter().map(|&var| format!("{var}: {}", self.tables.types[var])))
    }

    fn indent(&mut self) -> fmt::Result {
        write!(self.out, "{:1$}", "", 2 * self.depth)
    }

    fn body(&mut self, body: &Body) -> fmt::Result {
        writeln!(self.out, "{{")?;
        self.depth += 1;
        body.stmts.iter().try_for_each(|stmt| self.stmt(stmt))?;
        if !body.results.is_empty() {
            self.indent()?;
            writeln!(self.out, "yield {}", list(&body.results))?;
        }
        self.depth -= 1;
        self.indent()?;
        write!(self.out, "}}")
    }

    fn stmt(&mut self, stmt: &Stmt) -> fmt::Result {
        self.indent()?;
        if !stmt.results.is_empty() {
            write!(self.out, "{} = ", self.typed(&stmt.results))?;
        }
        if !stmt.certs.is_empty() {
            write!(self.out, "<{}> ", list(&stmt.certs))?;
        }
        self.op(&stmt.op)?;
        writeln!(self.out)
    }

    fn op(&mut self, op: &Op) -> fmt::Result {
        let text = match op {
            Op::Atom(value) => value.to_string(),
            Op::Prim(op, ty, args) => format!("{}_{ty}({})", op.name(), list(args)),
            Op::Assert(assert) => {
                let fragments = assert.message.iter().map(|fragment| match fragment {
                    Fragment::Text(text) => text.clone(),
                    Fragment::Value(value) => format!("{{{value}}}"),
                });
                format!("assert {} {:?}", assert.condition, fragments.collect::<String>())
            }
            Op::Opaque(value) => format!("opaque {value}"),
            Op::Trace(label, value) => format!("trace {label:?} {value}"),
            Op::Index(array, indices) => format!("{array}[{}]", list(indices)),
            Op::View(array, view) => format!("view {array}{view}"),
            Op::Reshape(array) => format!("reshape {array}"),
            Op::Update { array, view, value } => format!("update {array}{view} with {value}"),
            Op::Copy(array) => format!("copy {array}"),
            Op::Literal(rows) => format!("[{}]", list(rows)),
            Op::Table(values) => format!("table [{}]", list(values.iter())),
            Op::Tuning(name, otherwise) => format!("tuning {name} or {otherwise}"),
            Op::Threshold(Threshold { version, outer, inner, row }) => {
                format!("threshold of {version:?} at {outer} by {inner}, with rows of {row}")
            }
            Op::Park(array) => format!("park {array}"),
            Op::Unpark(parked) => format!("unpark {parked}"),
            Op::Scratch => "scratch".to_string(),
            Op::Call(function, args) => format!("call {function}({})", list(args)),
            Op::Write { handle, indices, values } => {
                format!("write {handle}[{}] {}", list(indices), list(values))
            }
            Op::Memory(memory) => memory_text(memory),
            Op::If(condition, yes, no) => {
                write!(self.out, "if {condition} ")?;
                self.body(yes)?;
                write!(self.out, " else ")?;
                return self.body(no);
            }
            Op::Loop(repeat) => {
                write!(
                    self.out,
                    "loop ({}) = ({}) ",
                    self.typed(&repeat.params),
                    list(&repeat.init)
                )?;
                match repeat.form {
                    LoopForm::For { counter, bound } => {
                        write!(self.out, "for {counter} < {bound} ")
                    }
                    LoopForm::While(flag) => write!(self.out, "while {flag} "),
                }?;
                return self.body(&repeat.body);
            }
            Op::Seg(seg) => return self.seg(seg),
            Op::Derivative(derivative) => {
                write!(self.out, "at ({}) ", list(&derivative.args))?;
                self.lambda(&derivative.function)?;
                match &derivative.mode {
                    Mode::Forward(seeds) => format!(" forward from ({})", list(seeds)),
                    Mode::Reverse(seeds) => format!(" reverse from ({})", list(seeds)),
                    Mode::Custom(adjoint) => {
                        write!(self.out, " reversed by ")?;
                        return self.lambda(adjoint);
                    }
                }
            }
        };
        self.out.write_str(&text)
    }

    fn seg(&mut self, seg: &SegOp) -> fmt::Result {
        let level = match seg.level {
            Level::Open => "",
            Level::Parallel => "parallel ",
            Level::Blocks => "blocks ",
            Level::Sequential => "sequential ",
            Level::Ordered => "ordered ",
        };
        let space = list(seg.space.iter().map(|axis| format!("{} < {}", axis.index, axis.size)));
        write!(self.out, "{level}{:?} ({space}) ", seg.kind())?;
        for target in &seg.targets {
            write!(self.out, "into {} = ({}) ", target.handle, list(&target.arrays))?;
            target.operator.iter().try_for_each(|operator| self.operator(operator))?;
        }
        seg.fold.operators().iter().try_for_each(|operator| self.operator(operator))?;
        self.body(&seg.body)?;
        match &seg.fold {
            Fold::Scan { post: after, .. } | Fold::Reduce { finish: after, .. }
                if !after.params.is_empty() =>
            {
                write!(self.out, " then ")?;
                self.lambda(after)
            }
            Fold::Concat(count) => write!(self.out, " joining {count}"),
            _ => Ok(()),
        }
    }

    fn operator(&mut self, operator: &Operator) -> fmt::Result {
        let order = if operator.commutative { "commutative " } else { "" };
        write!(self.out, "from ({}) by {order}", list(&operator.neutral))?;
        self.lambda(&operator.lambda)?;
        write!(self.out, " ")
    }

    fn lambda(&mut self, lambda: &Lambda) -> fmt::Result {
        write!(self.out, "|{}| ", self.typed(&lambda.params))?;
        self.body(&lambda.body)
    }
}

fn memory_text(memory: &Memory) -> String {
    match memory {
        Memory::Alloc(sizes) => format!("alloc ({})", list(sizes)),
        Memory::Load(buffer, index) => format!("load {buffer}[{index}]"),
        Memory::Store(buffer, index, value) => format!("store {buffer}[{index}] {value}"),
        Memory::Move { to, to_start, from, from_start, count } => {
            format!("move {count} from {from}[{from_start}] to {to}[{to_start}]")
        }
        Memory::Trace { label, buffer, shape } => {
            format!("trace {label:?} {buffer} as ({})", list(shape))
        }
        Memory::Retain(buffer) => format!("retain {buffer}"),
        Memory::Release(buffer) => format!("release {buffer}"),
    }
}
