//! Blocks, branches, loops and assertions.

use kenaz_base::Scalar;
use kenaz_sema::typed::{Exp, Loop, LoopForm, Pattern};

use super::patterns::Matcher;
use super::{Compiler, Position};
use crate::failure::{Site, fail};
use crate::machine::Code;
use crate::value::Value;

pub(super) fn block(bindings: Vec<(Matcher, Code)>, result: Code) -> Code {
    if bindings.is_empty() {
        return result;
    }
    Code::new(move |machine| {
        for (pattern, code) in &bindings {
            let value = code.run(machine)?;
            pattern.bind(machine, value);
        }
        result.run(machine)
    })
}

impl Compiler<'_> {
    pub(super) fn block(
        &mut self,
        bindings: &[(Pattern, Exp)],
        result: &Exp,
        position: Position,
    ) -> Code {
        block(self.pairs(bindings, Position::Inner), self.exp_at(result, position))
    }

    fn pairs(&mut self, pairs: &[(Pattern, Exp)], position: Position) -> Vec<(Matcher, Code)> {
        pairs
            .iter()
            .map(|(pattern, exp)| (self.pattern(pattern), self.exp_at(exp, position)))
            .collect()
    }

    pub(super) fn branch(
        &mut self,
        condition: &Exp,
        then: &Exp,
        otherwise: &Exp,
        position: Position,
    ) -> Code {
        let condition = self.exp(condition);
        let (then, otherwise) = (self.exp_at(then, position), self.exp_at(otherwise, position));
        Code::new(move |machine| {
            if condition.scalar(machine)?.as_bool() { &then } else { &otherwise }.run(machine)
        })
    }

    pub(super) fn cases(
        &mut self,
        value: &Exp,
        cases: &[(Pattern, Exp)],
        position: Position,
    ) -> Code {
        let (value, cases) = (self.exp(value), self.pairs(cases, position));
        Code::new(move |machine| {
            let value = value.run(machine)?;
            let case = cases.iter().find(|(pattern, _)| pattern.matches(machine, &value));
            case.expect("the checker found the cases exhaustive").1.run(machine)
        })
    }

    pub(super) fn assert(
        &mut self,
        condition: &Exp,
        text: &str,
        body: &Exp,
        site: Site,
        position: Position,
    ) -> Code {
        let (condition, body) = (self.exp(condition), self.exp_at(body, position));
        let message = format!("Assertion is false: {text}");
        Code::new(move |machine| {
            if condition.scalar(machine)?.as_bool() {
                body.run(machine)
            } else {
                site.blame(fail(&message))
            }
        })
    }

    /// In reverse mode, a `while` loop may make at most `most` trips.
    pub(super) fn repetition(&mut self, repetition: &Loop, most: Option<u64>, site: Site) -> Code {
        let (init, body) = (self.exp(&repetition.init), self.exp(&repetition.body));
        let pattern = self.pattern(&repetition.pattern);
        match &repetition.form {
            LoopForm::For { counter, ty, bound } => {
                let (counter, ty, bound) = (self.slot(*counter), *ty, self.exp(bound));
                Code::new(move |machine| {
                    let value = init.run(machine)?;
                    (0..bound.scalar(machine)?.as_int().max(0) as u64).try_fold(
                        value,
                        |value, count| {
                            machine.store(counter, Value::from(Scalar::from_bits(ty, count)));
                            pattern.bind(machine, value);
                            machine.run_body(&body)
                        },
                    )
                })
            }
            LoopForm::ForIn { element, array } => {
                let (element, array) = (self.pattern(element), self.exp(array));
                Code::new(move |machine| {
                    let (value, array) = (init.run(machine)?, array.run(machine)?);
                    (0..array.length()).try_fold(value, |value, index| {
                        pattern.bind(machine, value);
                        element.bind(machine, array.get(&[index]));
                        machine.run_body(&body)
                    })
                })
            }
            LoopForm::While(condition) => {
                let condition = self.exp(condition);
                Code::new(move |machine| {
                    let (mut value, mut trips) = (init.run(machine)?, 0);
                    loop {
                        pattern.matches(machine, &value);
                        if !condition.scalar(machine)?.as_bool() {
                            return Ok(value);
                        }
                        if most == Some(trips) && machine.derivatives.reversals > 0 {
                            return site
                                .blame(fail(format!("Loop exceeds its #[bound({trips})].")));
                        }
                        (value, trips) = (machine.run_body(&body)?, trips + 1);
                    }
                })
            }
        }
    }
}
