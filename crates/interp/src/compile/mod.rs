//! Turns the typed tree into [`Code`], giving each variable a slot in its function's frame.

mod arrays;
mod calls;
mod control;
mod patterns;
mod primitives;
mod shapes;

use std::rc::Rc;

use cranelift_entity::EntityRef;
use kenaz_base::Span;
use kenaz_sema::typed::{self, Attr, DefId, Exp, ExpKind, Pattern, Program, VarId};
use rustc_hash::FxHashMap;

use crate::failure::{Outcome, Site, fail};
use crate::machine::{Code, Function, Machine};
use crate::value::{Fields, Value};

/// Every definition that `id` mentions must be among the machine's globals when this runs.
pub(crate) fn definition(program: &Program, id: DefId) -> Function {
    Compiler::new(program, id).function(&program.defs[id].function, Position::Tail)
}

/// Whether an expression's value is that of the whole definition.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Tail,
    Inner,
}

/// Compiles one function, which is a definition or lies within one.
struct Compiler<'a> {
    program: &'a Program,
    definition: DefId,
    slots: FxHashMap<VarId, usize>,
    slot_count: usize,
}

impl<'a> Compiler<'a> {
    fn new(program: &'a Program, definition: DefId) -> Self {
        Compiler { program, definition, slots: FxHashMap::default(), slot_count: 0 }
    }

    fn function(mut self, function: &typed::Function, position: Position) -> Function {
        let leading = function.captures.iter().chain(&function.statics);
        let inputs = leading.clone().count() + function.params.len();
        self.slots.extend(leading.copied().zip((0..inputs).rev()));
        self.slot_count = inputs;
        let mut bindings = Vec::new();
        for (slot, param) in (0..function.params.len()).rev().zip(&function.params) {
            match param.pattern {
                Pattern::Var(var) => drop(self.slots.insert(var, slot)),
                _ => bindings.push((self.pattern(&param.pattern), Code::Slot(slot))),
            }
        }
        let body = control::block(bindings, self.exp_at(&function.body, position));
        Function { inputs, slots: self.slot_count, body }
    }

    fn slot(&mut self, var: VarId) -> usize {
        *self.slots.entry(var).or_insert_with(|| {
            self.slot_count += 1;
            self.slot_count - 1
        })
    }

    fn site(&self, span: Span) -> Site {
        Site((!self.program.defs[self.definition].in_prelude).then_some(span))
    }

    fn exps(&mut self, exps: &[Exp]) -> Vec<Code> {
        exps.iter().map(|exp| self.exp(exp)).collect()
    }

    fn exp(&mut self, exp: &Exp) -> Code {
        self.exp_at(exp, Position::Inner)
    }

    fn exp_at(&mut self, exp: &Exp, position: Position) -> Code {
        let site = self.site(exp.span);
        match &exp.kind {
            ExpKind::Literal(scalar) => Code::Constant(Value::from(*scalar)),
            ExpKind::Literals(ty, scalars) => arrays::literals(*ty, scalars),
            ExpKind::Local(var, statics) if statics.is_empty() => Code::Slot(self.slot(*var)),
            ExpKind::Global(id, statics) if statics.is_empty() => global(*id),
            ExpKind::Local(..) | ExpKind::Global(..) => self.apply(exp, &[], site, position),
            ExpKind::Apply(callee, arguments) => self.apply(callee, arguments, site, position),
            ExpKind::Lambda(function) => self.lambda(function),
            ExpKind::Hole(_) => Code::new(move |_| site.blame(fail("Reached a hole."))),
            ExpKind::Record(fields) => record(self.exps(fields)),
            ExpKind::Project(record, field) => project(self.exp(record), *field),
            ExpKind::UpdateField { record, field, value } => {
                with_field(self.exp(record), *field, self.exp(value))
            }
            ExpKind::Construct { constructor, payload, ty } => {
                self.construct(*constructor, payload, ty, site)
            }
            ExpKind::Array(rows) => self.array(rows, site),
            ExpKind::EmptyArray(row) => self.empty_array(row, site),
            ExpKind::Range { start, second, end, kind, ty } => {
                self.range(start, second.as_deref(), end, *kind, *ty, site)
            }
            ExpKind::Index(array, indices) => self.index(array, indices, site),
            ExpKind::Update { indices, value, array } => self.update(indices, value, array, site),
            ExpKind::Intrinsic(intrinsic, arguments, ty) => {
                self.intrinsic(*intrinsic, arguments, ty, site)
            }
            ExpKind::Prim(op, ty, operands) => {
                primitives::primitive(*op, *ty, self.exps(operands), site)
            }
            ExpKind::Equal(left, right) => equal(self.exp(left), self.exp(right)),
            ExpKind::Block(bindings, result) => self.block(bindings, result, position),
            ExpKind::If(condition, then, otherwise) => {
                self.branch(condition, then, otherwise, position)
            }
            ExpKind::Match(value, cases) => self.cases(value, cases, position),
            ExpKind::Loop(repetition) => self.repetition(repetition, None, site),
            ExpKind::Coerce { value, ty, reason } => self.coerce(value, ty, *reason, site),
            ExpKind::Assert { condition, text, body } => {
                self.assert(condition, text, body, site, position)
            }
            ExpKind::Attributed(Attr::Compound(name, arguments), inner)
                if let ("bound", &[Attr::Number(bound)], ExpKind::Loop(repetition)) =
                    (name.as_str(), &arguments[..], &inner.kind) =>
            {
                self.repetition(repetition, Some(bound), self.site(inner.span))
            }
            ExpKind::Attributed(attr, inner) => match trace_label(attr) {
                Some(label) => traced(label, self.exp(inner)),
                None => self.exp_at(inner, position),
            },
        }
    }
}

#[inline]
fn run_all(codes: &[Code], machine: &mut Machine) -> Outcome<Fields> {
    let mut values = Fields::new();
    for code in codes {
        values.push(code.run(machine)?);
    }
    Ok(values)
}

fn global(id: DefId) -> Code {
    Code::new(move |machine| Ok(machine.globals[id.index()].clone()))
}

fn record(fields: Vec<Code>) -> Code {
    let constant =
        |field: &Code| if let Code::Constant(value) = field { Some(value.clone()) } else { None };
    if let Some(values) = fields.iter().map(constant).collect() {
        return Code::Constant(Value::record(values));
    }
    Code::new(move |machine| Ok(Value::Record(Rc::new(run_all(&fields, machine)?))))
}

fn project(record: Code, field: usize) -> Code {
    Code::new(move |machine| Ok(record.run(machine)?.fields()[field].clone()))
}

fn with_field(record: Code, field: usize, value: Code) -> Code {
    Code::new(move |machine| {
        let mut fields = record.run(machine)?.fields().to_vec();
        fields[field] = value.run(machine)?;
        Ok(Value::record(fields))
    })
}

fn equal(left: Code, right: Code) -> Code {
    Code::new(move |machine| {
        Ok(Value::Bool(left.run(machine)?.equals(&right.run(machine)?).into()))
    })
}

fn trace_label(attr: &Attr) -> Option<String> {
    match attr {
        Attr::Compound(name, arguments) if name == "trace" => match arguments.as_slice() {
            [Attr::Name(label)] => Some(label.clone()),
            _ => None,
        },
        _ => None,
    }
}

fn traced(label: String, inner: Code) -> Code {
    Code::new(move |machine| {
        let value = inner.run(machine)?;
        (machine.trace)(&format!("{label}: {value}"));
        Ok(value)
    })
}
