//! What types do at run time: they give blanks, and check sizes.

use kenaz_base::Scalar;
use kenaz_sema::typed::{Coercion, Exp, ExpKind, ShapeStep, Size, Type};
use smallvec::SmallVec;

use super::{Compiler, record};
use crate::failure::{Site, fail};
use crate::machine::Code;
use crate::value::{TAG, Value};

/// Where a size is in a value: the fields that lead to an array, and a dimension of it.
pub(super) struct SizePlace {
    fields: Vec<usize>,
    dimension: usize,
}

impl SizePlace {
    pub fn new(path: &[ShapeStep]) -> SizePlace {
        let mut place = SizePlace { fields: Vec::new(), dimension: 0 };
        for step in path {
            match *step {
                ShapeStep::Row => place.dimension += 1,
                ShapeStep::Field(field) => place.fields.push(field),
                ShapeStep::Payload(tag, part) => place.fields.extend([1 + tag, part]),
            }
        }
        place
    }

    pub fn read(&self, value: &Value) -> i64 {
        let part = self.fields.iter().fold(value, |value, &field| match value {
            Value::Accumulator(accumulator) => &accumulator.destination.fields()[field],
            _ => &value.fields()[field],
        });
        part.first_leaf().dimensions[self.dimension].length
    }
}

/// The sizes that a coercion demands, and its type as text with a `%` for each of them.
#[derive(Default)]
struct Demands {
    sizes: Vec<(SizePlace, Code)>,
    text: String,
    path: Vec<ShapeStep>,
}

impl Compiler<'_> {
    pub(super) fn size(&mut self, size: &Size) -> Code {
        match size {
            Size::Const(size) => Code::Constant((*size).into()),
            Size::Var(var) => Code::Slot(self.slot(*var)),
            Size::Exp(exp) => self.exp(exp),
            Size::Unknown => Code::Constant(0.into()),
        }
    }

    /// Computes a value of zeros that has the type's shape. Its sizes may yet be negative.
    pub(super) fn blank(&mut self, ty: &Type) -> Code {
        match ty {
            Type::Prim(ty) => Code::Constant(Value::from(Scalar::zero(*ty))),
            Type::Array(size, row) => {
                let (size, row) = (self.size(size), self.blank(row));
                Code::new(move |machine| {
                    let length = size.size(machine)?;
                    row.run(machine)?.repeated(length)
                })
            }
            Type::Record(fields) => {
                record(fields.iter().map(|(_, field)| self.blank(field)).collect())
            }
            Type::Sum(constructors) => record(self.blank_sum(constructors)),
            Type::Function => Code::Constant(Value::UNIT),
            Type::Param(var) => Code::Slot(self.slot(*var)),
            Type::Acc(array) => self.blank(array),
        }
    }

    fn blank_sum(&mut self, constructors: &[(String, Vec<Type>)]) -> Vec<Code> {
        let mut fields = vec![self.blank(&Type::Prim(TAG))];
        for (_, payload) in constructors {
            fields.push(record(payload.iter().map(|part| self.blank(part)).collect()));
        }
        fields
    }

    pub(super) fn construct(&mut self, tag: usize, payload: &[Exp], ty: &Type, site: Site) -> Code {
        let Type::Sum(constructors) = ty else { unreachable!("a constructor makes a sum") };
        let checked = |blank: Code| match blank {
            Code::Constant(_) => blank,
            _ => Code::new(move |machine| site.blame(blank.run(machine)?.checked_blank())),
        };
        let mut fields: Vec<Code> = self.blank_sum(constructors).into_iter().map(checked).collect();
        fields[0] = Code::Constant(Value::from(Scalar::from_bits(TAG, tag as u64)));
        // The payload may bind sizes that the other constructors' blanks need, so it comes first.
        let slot = self.slot_count;
        self.slot_count += 1;
        fields[1 + tag] = Code::Slot(slot);
        let payload = record(self.exps(payload));
        super::control::block(vec![(super::patterns::Matcher::Slot(slot), payload)], record(fields))
    }

    pub(super) fn coerce(&mut self, value: &Exp, ty: &Type, reason: Coercion, site: Site) -> Code {
        let subject = match (reason, &value.kind) {
            (Coercion::EntryArgument, ExpKind::Local(var, _)) => {
                format!(
                    "Entry point arguments have invalid sizes: `{}`",
                    self.program.var_names[*var]
                )
            }
            _ => "Value".to_string(),
        };
        let (value, mut demands) = (self.exp(value), Demands::default());
        self.demand(ty, &mut demands);
        let Demands { sizes, text, .. } = demands;
        Code::new(move |machine| {
            let value = value.run(machine)?;
            let mut wanted = SmallVec::<[i64; 4]>::new();
            for (_, size) in &sizes {
                wanted.push(size.size(machine)?);
            }
            let found = || sizes.iter().map(|(place, _)| place.read(&value));
            if found().eq(wanted.iter().copied()) {
                return Ok(value);
            }
            let (found, wanted) = (fill(&text, found()), fill(&text, wanted.into_iter()));
            site.blame(fail(format!(
                "{subject} of type \"{found}\" cannot match shape of type \"{wanted}\"."
            )))
        })
    }

    fn demand(&mut self, ty: &Type, demands: &mut Demands) {
        match ty {
            Type::Prim(ty) => demands.text += ty.name(),
            Type::Function => demands.text += "(_ -> _)",
            Type::Param(var) => demands.text += &self.program.var_names[*var],
            Type::Acc(array) => self.demand(array, demands),
            Type::Array(Size::Unknown, row) => self.demand_part("[]", ShapeStep::Row, row, demands),
            Type::Array(size, row) => {
                demands.sizes.push((SizePlace::new(&demands.path), self.size(size)));
                self.demand_part("[%]", ShapeStep::Row, row, demands);
            }
            Type::Record(fields) => {
                let tuple =
                    fields.iter().enumerate().all(|(at, (name, _))| *name == at.to_string());
                demands.text += if tuple { "(" } else { "{" };
                for (at, (name, field)) in fields.iter().enumerate() {
                    demands.text += if at == 0 { "" } else { ", " };
                    let label = if tuple { String::new() } else { format!("{name}: ") };
                    self.demand_part(&label, ShapeStep::Field(at), field, demands);
                }
                demands.text += if tuple { ")" } else { "}" };
            }
            Type::Sum(constructors) => {
                for (tag, (name, payload)) in constructors.iter().enumerate() {
                    demands.text += &format!("{}#{name}", if tag == 0 { "" } else { " | " });
                    for (at, part) in payload.iter().enumerate() {
                        self.demand_part(" ", ShapeStep::Payload(tag, at), part, demands);
                    }
                }
            }
        }
    }

    fn demand_part(&mut self, prefix: &str, step: ShapeStep, ty: &Type, demands: &mut Demands) {
        demands.text += prefix;
        demands.path.push(step);
        self.demand(ty, demands);
        demands.path.pop();
    }
}

fn fill(text: &str, sizes: impl Iterator<Item = i64>) -> String {
    sizes.fold(text.to_string(), |text, size| text.replacen('%', &size.to_string(), 1))
}
