//! Run-time checks, their messages, and the statements that they guard.
//!
//! A size is an ordinary scalar, which code may use without touching its array. So a check that
//! vouches for a size is `required`, while one that guards only a value goes if the value does.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{self as ir, Assert, Atom, Check, Fragment, Op, Var};
use kenaz_sema::typed::{Coercion, Exp, ExpKind, Type};

use crate::shape::{Filling, Sizes};
use crate::value::{Extent, Shape, Value};
use crate::{Lowered, Lowerer, Stop};

pub struct Message(Vec<Fragment>, Check);

impl Message {
    pub fn new(text: &str) -> Message {
        Message::of(Check::Other, text)
    }

    pub fn of(kind: Check, text: &str) -> Message {
        Message(Vec::new(), kind).text(text)
    }

    pub fn text(mut self, text: &str) -> Message {
        match self.0.last_mut() {
            Some(Fragment::Text(last)) => last.push_str(text),
            _ => self.0.push(Fragment::Text(text.to_string())),
        }
        self
    }

    pub fn value(mut self, value: Atom) -> Message {
        self.0.push(Fragment::Value(value));
        self
    }

    pub fn shape(self, sizes: &[Atom]) -> Message {
        sizes.iter().fold(self, |message, &size| message.text("[").value(size).text("]"))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Guards {
    Value,
    Size,
}

fn make_optional(stmt: &mut ir::Stmt) {
    // A check of a size stays, since a trace or a write may depend on that size.
    if let Op::Assert(assert) = &mut stmt.op
        && assert.kind == Check::Written
    {
        assert.required = false;
    }
    stmt.op.bodies_mut().into_iter().flat_map(|body| &mut body.stmts).for_each(make_optional);
}

impl<'a> Lowerer<'a> {
    /// The certificate, unless the condition is known to hold or checks are off.
    pub fn check(&mut self, condition: Atom, guards: Guards, message: Message) -> Vec<Var> {
        if condition == true.into() || self.b.attributes.unchecked {
            return Vec::new();
        }
        let Message(message, kind) = message;
        let assert = Assert { kind, condition, message, required: guards == Guards::Size };
        vec![self.b.bind(ir::Type::Scalar(PrimType::Unit), Op::Assert(Box::new(assert)))]
    }

    pub fn guarded(&mut self, ty: ir::Type, op: Op, certs: &[Var]) -> Var {
        let result = self.b.bind(ty, op);
        self.guard_last(certs);
        result
    }

    pub fn guard_last(&mut self, certs: &[Var]) {
        self.b.stmts.last_mut().expect("a statement to guard").certs.extend(certs);
    }

    /// Checks that no size is negative.
    pub fn check_sizes(&mut self, sizes: &[Atom]) -> Vec<Var> {
        let mut certs = Vec::new();
        for (position, &size) in sizes.iter().enumerate() {
            let known = size.as_var().is_some_and(|var| self.parameter_sizes.contains(&var));
            if !known && !sizes[..position].contains(&size) {
                let valid = self.b.le(0, size);
                let message = Message::new("Range 0..1..<").value(size).text(" is invalid.");
                certs.extend(self.check(valid, Guards::Size, message));
            }
        }
        certs
    }

    pub fn sizes_equal(&mut self, left: &[Atom], right: &[Atom]) -> Atom {
        let differing = left.iter().zip(right).filter(|(left, right)| left != right);
        differing.fold(true.into(), |all, (&left, &right)| {
            let equal = self.b.eq(left, right);
            self.b.and(all, equal)
        })
    }

    pub fn checked_prim(&mut self, op: PrimOp, ty: PrimType, operands: Vec<Atom>) -> Atom {
        let zero = Atom::from(Scalar::zero(ty));
        let certs = if op.divides_integers(ty) {
            let valid = self.b.prim(PrimOp::Ne, ty, &[operands[1], zero]);
            self.check(valid, Guards::Value, Message::new("division by zero"))
        } else if op == PrimOp::Pow && ty.is_signed() {
            let valid = self.b.le(zero, operands[1]);
            self.check(valid, Guards::Value, Message::new("negative exponent"))
        } else {
            Vec::new()
        };
        self.guarded_prim(op, ty, operands, &certs)
    }

    pub fn guarded_prim(
        &mut self,
        op: PrimOp,
        ty: PrimType,
        args: Vec<Atom>,
        certs: &[Var],
    ) -> Atom {
        if certs.is_empty() {
            return self.b.prim(op, ty, &args);
        }
        self.guarded(ir::Type::Scalar(op.result_type(ty)), Op::Prim(op, ty, args), certs).into()
    }

    pub fn assertion(&mut self, condition: &'a Exp, text: &str, body: &'a Exp) -> Lowered<Value> {
        let condition = self.atom(condition)?;
        let message = Message::of(Check::Written, "Assertion is false: ").text(text);
        let certs = self.check(condition, Guards::Value, message);
        if certs.is_empty() {
            return self.exp(body);
        }
        let position = self.b.stmts.len() - 1;
        match self.exp(body) {
            Ok(value) if self.can_carry_certificates(&value) => Ok(value.map(|&leaf| {
                self.guarded(self.b.tables.type_of(leaf), Op::Atom(leaf), &certs).into()
            })),
            other => {
                if let Op::Assert(assert) = &mut self.b.stmts[position].op {
                    assert.required = true;
                }
                other
            }
        }
    }

    /// Lets `assert`s go with the statements from `first` on, whose value nothing can see.
    /// Programs rely on `let _ = assert …` costing nothing and never failing, as in Futhark.
    pub fn discard_from(&mut self, first: usize) {
        self.b.stmts[first..].iter_mut().for_each(make_optional);
    }

    /// Whether each use of the value is a use of a variable at run time.
    fn can_carry_certificates(&self, value: &Value) -> bool {
        let is_data = |&leaf: &Atom| self.b.tables.element(leaf) != PrimType::Unit;
        !value.holds_function() && value.leaves().iter().all(is_data)
    }

    pub fn hole(&mut self, ty: &'a Type) -> Lowered<Value> {
        let shape = self.shape(ty, Sizes::All)?;
        let Message(message, kind) = Message::new("Reached a hole.");
        let assert = Assert { kind, condition: false.into(), message, required: true };
        self.b.bind(ir::Type::Scalar(PrimType::Unit), Op::Assert(Box::new(assert)));
        if shape.leaves().contains(&Extent::Accumulator) {
            return Err(Stop::Diverges);
        }
        Ok(self.blank(&shape, Filling::Unspecified))
    }

    pub fn coerce(&mut self, exp: &'a Exp, ty: &'a Type, reason: Coercion) -> Lowered<Value> {
        let value = self.exp(exp)?;
        let shape = self.shape(ty, Sizes::Written)?;
        let parameter = (reason == Coercion::EntryArgument).then(|| match &exp.kind {
            ExpKind::Local(var, _) => self.program.var_names[*var].as_str(),
            _ => self.sources.text(exp.span),
        });
        let value =
            if parameter.is_some() { self.fit_unused_slots(&value, &shape)? } else { value };
        Ok(self.coerce_to(&value, &shape, parameter))
    }

    /// Checks the value's sizes, which are those of an entry point's `parameter` if there is one.
    pub fn coerce_to(&mut self, value: &Value, shape: &Shape, parameter: Option<&str>) -> Value {
        match (value, shape) {
            (Value::Record(fields), _) => {
                let pairs = fields.iter().zip(shape.fields());
                Value::Record(pairs.map(|(f, shape)| self.coerce_to(f, shape, parameter)).collect())
            }
            (Value::Closure(..), _) => value.clone(),
            _ => {
                let pairs = value.leaves().into_iter().zip(shape.leaves());
                let leaves = pairs.map(|(leaf, to)| self.coerce_leaf(leaf, to.sizes(), parameter));
                value.with_leaves(leaves)
            }
        }
    }

    fn coerce_leaf(&mut self, leaf: Atom, sizes: &[Option<Atom>], parameter: Option<&str>) -> Atom {
        let actual = self.b.tables.shape(leaf).to_vec();
        let wanted: Vec<Atom> = actual.iter().zip(sizes).map(|(&a, w)| w.unwrap_or(a)).collect();
        let equal = self.sizes_equal(&actual, &wanted);
        let opening = match parameter {
            Some(name) => format!("Entry point arguments have invalid sizes: `{name}` of type \""),
            None => "Value of type \"".to_string(),
        };
        let element = self.b.tables.element(leaf).name();
        let message = Message::new(&opening).shape(&actual).text(element);
        let message = message.text("\" cannot match shape of type \"").shape(&wanted).text(element);
        let certs = self.check(equal, Guards::Size, message.text("\"."));
        // An entry point's checks come before all else, so nothing can move above them.
        self.resize_leaf(leaf, sizes, if parameter.is_some() { &[] } else { &certs })
    }
}
