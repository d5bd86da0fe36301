//! The intrinsics and attributes of differentiation. The optimiser does the work.

use kenaz_ir::{Atom, Body, Derivative, Lambda, Mode, Op, Substitution, Type, Var};
use kenaz_sema::typed::Attr;

use crate::shape::vars;
use crate::value::{Tree, Value};
use crate::{Lowered, Lowerer};

/// A function at one argument.
struct Applied {
    /// It returns the sizes that it binds, and then the leaves of its value.
    function: Lambda,
    sizes: usize,
    /// For what it returns.
    results: Vec<Var>,
    value: Value,
}

impl Lowerer<'_> {
    pub fn jvp(&mut self, function: &Value, argument: &Value, tangent: &Value) -> Lowered<Value> {
        let applied = self.applied(function, argument)?;
        let tangents = self.like(&applied.results);
        let derived = applied.value.with_leaves(tangents[applied.sizes..].iter().copied());
        let value = self.derive(applied, argument, Mode::Forward(tangent.leaves()), &tangents);
        let derived = with_constructors(&derived, &value);
        Ok(Tree::Record(vec![value, derived]))
    }

    pub fn vjp(&mut self, function: &Value, argument: &Value, adjoint: &Value) -> Lowered<Value> {
        let applied = self.applied(function, argument)?;
        let adjoints = self.like(&applied.function.params);
        let seeds = [vec![0.into(); applied.sizes], adjoint.leaves()].concat();
        let value = self.derive(applied, argument, Mode::Reverse(seeds), &adjoints);
        Ok(Tree::Record(vec![value, with_constructors(&argument.with_leaves(adjoints), argument)]))
    }

    pub fn with_vjp(&mut self, function: &Value, rule: &Value, argument: &Value) -> Lowered<Value> {
        let applied = self.applied(function, argument)?;
        let mut inside = Substitution::default();
        let results: Vec<Var> =
            applied.results.iter().map(|&result| inside.rebind(result, self.b.tables)).collect();
        let adjoints = self.like(&results);
        let args = [&results, &adjoints]
            .map(|vars| applied.value.with_leaves(vars[applied.sizes..].iter().copied()));
        let (stmts, derived) = self.nested(|this| this.apply(rule, args));
        let body = Body { stmts, results: derived?.leaves() };
        let rule = Lambda { params: [results, adjoints].concat(), body };
        Ok(self.derive(applied, argument, Mode::Custom(rule), &[]))
    }

    /// Gives an attribute to the last loop among the statements from `first` on.
    pub fn guide_checkpoints(&mut self, name: &str, args: &[Attr], first: usize) {
        let repeat = self.b.stmts[first..].iter_mut().rfind(|stmt| matches!(stmt.op, Op::Loop(_)));
        match (name, args, repeat) {
            ("bound", &[Attr::Number(trips)], Some(stmt)) => {
                stmt.attributes.bound = trips.try_into().ok();
            }
            (_, &[Attr::Number(depth)], Some(stmt)) => {
                stmt.attributes.stripmine = depth.try_into().unwrap_or(u8::MAX);
            }
            _ => {}
        }
    }

    fn like(&mut self, vars: &[Var]) -> Vec<Var> {
        vars.iter().map(|&var| self.b.tables.var(self.b.tables.type_of(var))).collect()
    }

    fn applied(&mut self, function: &Value, argument: &Value) -> Lowered<Applied> {
        self.forbid_handles([argument, function])?;
        let parameters = self.parameters(&self.shape_of(argument));
        let params = vars(&parameters);
        let (stmts, value) = self.nested(|this| this.apply(function, [parameters]));
        let value = value?;
        let leaves = value.leaves();
        let mut returned: Vec<Atom> = Vec::new();
        for &size in leaves.iter().flat_map(|&leaf| self.b.tables.shape(leaf)) {
            if !self.is_global(size) && size.array() >= params[0] && !returned.contains(&size) {
                returned.push(size);
            }
        }
        let (sizes, mut outside) = (returned.len(), Substitution::default());
        let mut results: Vec<Var> =
            returned.iter().map(|_| self.b.tables.var(Type::SIZE)).collect();
        returned.iter().zip(&results).for_each(|(size, &var)| outside.insert(size.array(), var));
        for &leaf in &leaves {
            let result = self.b.tables.var(self.b.tables.type_of(leaf));
            outside.apply_to_type(result, self.b.tables);
            results.push(result);
        }
        returned.extend(leaves);
        let function = Lambda { params, body: Body { stmts, results: returned } };
        let value = value.with_leaves(results[sizes..].iter().copied());
        Ok(Applied { function, sizes, results, value })
    }

    fn derive(&mut self, applied: Applied, argument: &Value, mode: Mode, derived: &[Var]) -> Value {
        let derivative = Derivative { function: applied.function, args: argument.leaves(), mode };
        let results = [&applied.results, derived].concat();
        self.b.push(results, Op::Derivative(Box::new(derivative)), Vec::new());
        applied.value
    }
}

/// A tangent or an adjoint in which each sum has the constructor that it has in the value.
fn with_constructors(derived: &Value, value: &Value) -> Value {
    match derived {
        Tree::Record(fields) => {
            let pairs = fields.iter().zip(value.fields());
            Tree::Record(pairs.map(|(derived, value)| with_constructors(derived, value)).collect())
        }
        Tree::Sum(layout, slots) => {
            Tree::Sum(layout.clone(), [&[value.atom()], &slots[1..]].concat())
        }
        _ => derived.clone(),
    }
}
