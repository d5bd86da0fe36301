//! What the attributes of expressions mean.

use kenaz_ir::{Flattening, Op, Type};
use kenaz_sema::typed::{Attr, Exp};

use crate::shape::Filling;
use crate::value::Value;
use crate::{Lowered, Lowerer};

impl<'a> Lowerer<'a> {
    pub fn attributed(&mut self, attribute: &Attr, exp: &'a Exp) -> Lowered<Value> {
        let (name, args) = match attribute {
            Attr::Name(name) => (name.as_str(), &[][..]),
            Attr::Compound(name, args) => (name.as_str(), &args[..]),
            Attr::Number(_) => return self.exp(exp),
        };
        let (outer, first) = (self.b.attributes, self.b.stmts.len());
        let attributes = &mut self.b.attributes;
        match name {
            "unsafe" => attributes.unchecked = !self.safe,
            "sequential" => attributes.sequential = true,
            "sequential_outer" => attributes.sequential_outer = true,
            "sequential_inner" => attributes.sequential_inner = true,
            "flattening" | "incremental_flattening" => attributes.flattening |= flattening(args),
            "noinline" => attributes.no_inline = true,
            "unroll" => attributes.unroll = true,
            _ => {}
        }
        let value = self.exp(exp);
        self.b.attributes = outer;
        let value = value?;
        Ok(match name {
            "bound" | "stripmine" => {
                self.guide_checkpoints(name, args, first);
                value
            }
            _ if value.holds_function() || self.holds_accumulator(&value) => value,
            "trace" if let [Attr::Name(label)] = args => {
                self.trace(&value, label);
                value
            }
            "param" => self.tunable(value, args),
            "opaque" => {
                value.map(|&leaf| self.b.bind(self.b.tables.type_of(leaf), Op::Opaque(leaf)).into())
            }
            "blank" => self.blank(&self.shape_of(&value), Filling::Zeros),
            "scratch" => self.blank(&self.shape_of(&value), Filling::Unspecified),
            _ => value,
        })
    }

    /// The value, unless the user sets the tuning parameter.
    fn tunable(&mut self, value: Value, args: &[Attr]) -> Value {
        let (Value::Leaf(default), [Attr::Name(name)]) = (&value, args) else { return value };
        if self.b.tables.type_of(*default) != Type::SIZE {
            return value;
        }
        // It is set exactly if the two fallbacks make no difference.
        let (stmts, [one, other]) = self.nested(|this| {
            [0, 1].map(|otherwise| this.b.bind(Type::SIZE, Op::Tuning(name.clone(), otherwise)))
        });
        self.constants.extend(stmts);
        let is_set = self.b.eq(one, other);
        Value::Leaf(self.b.select(is_set, one.into(), *default))
    }

    /// Prints a line for each leaf, and adds to the label the fields that lead to it.
    fn trace(&mut self, value: &Value, label: &str) {
        if let Value::Leaf(leaf) = value {
            return self.b.push(Vec::new(), Op::Trace(label.into(), *leaf), Vec::new());
        }
        let slots = || value.leaves().into_iter().map(Value::Leaf).collect();
        let parts = if let Value::Record(fields) = value { fields.clone() } else { slots() };
        for (position, part) in parts.iter().enumerate() {
            self.trace(part, &format!("{label}.{position}"));
        }
    }

    /// Keeps those attributes of a combinator that also hold for what is inside it.
    pub fn enter_combinator(&mut self) {
        let attributes = &mut self.b.attributes;
        attributes.sequential |= std::mem::take(&mut attributes.sequential_inner);
        attributes.sequential_outer = false;
        attributes.flattening = Flattening::default();
    }
}

fn flattening(args: &[Attr]) -> Flattening {
    let has = |name| has_attribute(args, name);
    Flattening {
        no_threads: has("no_outer") || has("only_inner"),
        no_blocks: has("no_intra") || has("only_inner"),
        only_blocks: has("only_intra"),
        only_regular: has("sequentialise_nonuniform"),
    }
}

pub fn has_attribute(attributes: &[Attr], wanted: &str) -> bool {
    attributes.iter().any(|attribute| matches!(attribute, Attr::Name(name) if name == wanted))
}
