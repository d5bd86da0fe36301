//! Derivatives: runs the function once, and then sweeps its part of the tape, forward or back.

use std::cell::RefCell;
use std::ops::Range;

use kenaz_base::{Arithmetic, Direction, PrimOp, Scalar};

use crate::array::Array;
use crate::failure::Outcome;
use crate::machine::Machine;
use crate::tape::{CONSTANT, Node, Number, Tape};
use crate::value::Value;

/// The derivatives under way.
#[derive(Default)]
pub(crate) struct Derivatives {
    pub tape: Tape,
    /// How many are in reverse mode.
    pub reversals: usize,
    rules: Vec<Rule>,
}

/// A call of `with_vjp`.
#[derive(Clone)]
struct Rule {
    function: Value,
    argument: Value,
    result: Value,
    /// Those of the result's numbers.
    nodes: Range<Node>,
}

/// A tangent or an adjoint for each node from `first` on. A missing one is zero.
struct Seeds {
    first: Node,
    values: Vec<Option<Number>>,
}

impl Seeds {
    fn slot(&mut self, node: Node) -> Option<&mut Option<Number>> {
        self.values.get_mut(node.checked_sub(self.first)? as usize)
    }

    fn get(&mut self, node: Node) -> Option<Number> {
        *self.slot(node)?
    }

    fn add(&mut self, tape: &mut Tape, node: Node, seed: Number) {
        if let Some(slot) = self.slot(node) {
            let ty = seed.scalar.ty();
            *slot = Some(slot.map_or(seed, |old| tape.apply(PrimOp::sum_of(ty), ty, &[old, seed])));
        }
    }

    /// Adds each number of `seeds` to the node of the number in its place in `value`.
    fn add_all(&mut self, tape: &mut Tape, value: &Value, seeds: &Value) {
        if let (Value::Record(fields), Value::Record(seeds)) = (value, seeds) {
            return fields.iter().zip(&**seeds).for_each(|(f, seed)| self.add_all(tape, f, seed));
        }
        for (number, seed) in numbers(value).into_iter().zip(numbers(seeds)) {
            if seed.node != CONSTANT || seed.scalar.bits() != 0 {
                self.add(tape, number.node, seed);
            }
        }
    }

    /// Those of a value's numbers, in its shape.
    fn of(&mut self, value: &Value) -> Outcome<Value> {
        let zero = |number: Number| Scalar::zero(number.scalar.ty()).into();
        map_numbers(value, |number| self.get(number.node).unwrap_or(zero(number)))
    }
}

impl Machine<'_> {
    /// The function's result, and its tangent or the argument's adjoint.
    pub fn differentiate(
        &mut self,
        direction: Direction,
        function: &Value,
        argument: &Value,
        seed: &Value,
    ) -> Outcome<Value> {
        let (first, reversal) = (self.tape().next(), usize::from(direction == Direction::Reverse));
        let argument = map_numbers(argument, |number| self.tape().mark(number))?;
        let computed = self.tape().next();
        self.tape().watchers += 1;
        self.derivatives.reversals += reversal;
        let result = self.apply(function, std::slice::from_ref(&argument))?;
        self.tape().watchers -= 1;
        self.derivatives.reversals -= reversal;
        self.tape().check()?;

        let nodes = computed..self.tape().next();
        let mut seeds = Seeds { first, values: vec![None; (nodes.end - first) as usize] };
        let derived = if direction == Direction::Forward {
            seeds.add_all(self.tape(), &argument, seed);
            sweep_forward(self.tape(), nodes, &mut seeds);
            seeds.of(&result)?
        } else {
            seeds.add_all(self.tape(), &result, seed);
            self.sweep_back(nodes, &mut seeds)?;
            seeds.of(&argument)?
        };
        let both = Value::record(vec![result, derived]);
        if self.tape().watchers > 0 {
            return Ok(both);
        }
        // A derivative within a custom rule must leave the tape to the one that called the rule.
        if first == 1 {
            self.derivatives = Derivatives::default();
        }
        map_numbers(&both, |number| number.scalar.into())
    }

    pub fn with_vjp(&mut self, function: &Value, rule: &Value, argument: &Value) -> Outcome<Value> {
        let result = self.apply(function, std::slice::from_ref(argument))?;
        if self.derivatives.reversals == 0 {
            return Ok(result);
        }
        let first = self.tape().next();
        let result = map_numbers(&result, |number| self.tape().mark(number))?;
        let (nodes, function) = (first..self.tape().next(), rule.clone());
        if !nodes.is_empty() {
            let (argument, result) = (argument.copy()?, result.copy()?);
            self.derivatives.rules.push(Rule { function, argument, result, nodes });
        }
        Ok(result)
    }

    pub fn tape(&mut self) -> &mut Tape {
        &mut self.derivatives.tape
    }

    fn sweep_back(&mut self, nodes: Range<Node>, seeds: &mut Seeds) -> Outcome<()> {
        let (mut end, mut rules) = (nodes.end, self.derivatives.rules.len());
        while end > nodes.start {
            if rules > 0 && self.derivatives.rules[rules - 1].nodes.end == end {
                rules -= 1;
                let Rule { function, argument, result, nodes } =
                    self.derivatives.rules[rules].clone();
                end = nodes.start;
                if nodes.into_iter().any(|node| seeds.get(node).is_some()) {
                    let adjoint = self.apply(&function, &[result.clone(), seeds.of(&result)?])?;
                    seeds.add_all(self.tape(), &argument, &adjoint);
                }
                continue;
            }
            end -= 1;
            let (Some(seed), tape) = (seeds.get(end), self.tape()) else { continue };
            for (position, source) in tape.sources(end) {
                let part = tape.chain(end, position, seed, Direction::Reverse);
                seeds.add(tape, source, part);
            }
        }
        Ok(())
    }
}

fn sweep_forward(tape: &mut Tape, nodes: Range<Node>, seeds: &mut Seeds) {
    for node in nodes {
        for (position, source) in tape.sources(node) {
            if let Some(seed) = seeds.get(source) {
                let part = tape.chain(node, position, seed, Direction::Forward);
                seeds.add(tape, node, part);
            }
        }
    }
}

/// Those of a scalar, or of an array of scalars in row-major order.
fn numbers(leaf: &Value) -> Vec<Number> {
    match leaf {
        Value::Array(array) if array.is_empty() => Vec::new(),
        Value::Array(_) => (0..leaf.length()).flat_map(|row| numbers(&leaf.get(&[row]))).collect(),
        _ => vec![leaf.number()],
    }
}

fn map_numbers(value: &Value, change: impl FnMut(Number) -> Number) -> Outcome<Value> {
    fn fill(to: &Array, from: &Array, change: &mut impl FnMut(Number) -> Number) {
        match to.shape().next() {
            None => to.set_number(&[], change(from.get_value(&[]).number())),
            Some(rows) => (0..rows).for_each(|at| fill(&to.row(&[at]), &from.row(&[at]), change)),
        }
    }
    let change = RefCell::new(change);
    value.map_leaves(&|leaf| {
        let changed = Array::zeros(leaf.element, leaf.shape())?;
        if !leaf.is_empty() {
            fill(&changed, leaf, &mut *change.borrow_mut());
        }
        Ok(changed)
    })
}
