//! The stack of frames, and how functions are called.

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use kenaz_base::Scalar;
use kenaz_sema::typed::{DefId, Program};

use crate::compile;
use crate::derivatives::Derivatives;
use crate::failure::{Outcome, fail};
use crate::tape::Number;
use crate::value::Value;

/// The stack of the thread that a machine must be made on.
pub(crate) const THREAD_STACK: usize = 512 << 20;

/// What calls may use of it. The rest is for the nesting within one function.
const CALL_STACK: usize = THREAD_STACK / 4 * 3;

type Step = dyn Fn(&mut Machine) -> Outcome<Value>;

/// An expression, ready to run.
pub(crate) enum Code {
    Slot(usize),
    Constant(Value),
    Computed(Box<Step>),
}

impl Code {
    pub fn new(step: impl Fn(&mut Machine) -> Outcome<Value> + 'static) -> Code {
        Code::Computed(Box::new(step))
    }

    #[inline]
    pub fn run(&self, machine: &mut Machine) -> Outcome<Value> {
        match self {
            Code::Slot(slot) => Ok(machine.slot(*slot).clone()),
            Code::Constant(value) => Ok(value.clone()),
            Code::Computed(step) => step(machine),
        }
    }

    #[inline]
    pub fn number(&self, machine: &mut Machine) -> Outcome<Number> {
        Ok(match self {
            Code::Slot(slot) => machine.slot(*slot).number(),
            Code::Constant(value) => value.number(),
            Code::Computed(step) => step(machine)?.number(),
        })
    }

    #[inline]
    pub fn scalar(&self, machine: &mut Machine) -> Outcome<Scalar> {
        Ok(self.number(machine)?.scalar)
    }

    #[inline]
    pub fn size(&self, machine: &mut Machine) -> Outcome<i64> {
        Ok(self.scalar(machine)?.as_i64())
    }
}

/// Its inputs are captured values, static arguments, and then arguments. A frame begins with them
/// from last to first, which is the order in which a call comes by them.
pub(crate) struct Function {
    pub inputs: usize,
    pub slots: usize,
    pub body: Code,
}

/// A function, and fewer inputs than it needs, from last to first.
pub(crate) struct Closure {
    pub function: Rc<Function>,
    pub given: Vec<Value>,
}

pub(crate) struct Machine<'a> {
    /// A value for each definition so far: a closure, or what a constant came to.
    pub globals: Vec<Value>,
    pub trace: &'a mut dyn FnMut(&str),
    /// Another thread sets it to stop the run.
    pub interrupted: Option<&'a AtomicBool>,
    /// Set by a function that has replaced its own inputs, in place of calling itself.
    restart: bool,
    pub derivatives: Derivatives,
    stack: Vec<Value>,
    frame: usize,
    thread_stack_start: usize,
}

#[inline(always)]
fn thread_stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}

impl<'a> Machine<'a> {
    pub fn new(trace: &'a mut dyn FnMut(&str)) -> Self {
        let thread_stack_start = thread_stack_position();
        let (globals, derivatives, stack) = Default::default();
        Machine {
            globals,
            trace,
            interrupted: None,
            restart: false,
            derivatives,
            stack,
            frame: 0,
            thread_stack_start,
        }
    }

    /// Evaluates a definition, all of whose needs are among the globals.
    pub fn define(&mut self, program: &Program, id: DefId) -> Outcome<Value> {
        let function = Rc::new(compile::definition(program, id));
        let closure = Value::Closure(Rc::new(Closure { function, given: Vec::new() }));
        if program.defs[id].is_constant() { self.apply(&closure, &[]) } else { Ok(closure) }
    }

    /// Runs the body of a function or a loop. Every long run comes through here often.
    #[inline]
    pub fn run_body(&mut self, body: &Code) -> Outcome<Value> {
        if self.interrupted.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return fail("Interrupted.");
        }
        body.run(self)
    }

    #[inline]
    pub fn slot(&self, slot: usize) -> &Value {
        &self.stack[self.frame + slot]
    }

    #[inline]
    pub fn store(&mut self, slot: usize, value: Value) {
        self.stack[self.frame + slot] = value;
    }

    #[inline]
    pub fn push(&mut self, input: Value) {
        self.stack.push(input);
    }

    /// Turns the last `count` inputs round, if they were pushed from first to last.
    #[inline]
    pub fn reverse_top(&mut self, count: usize) {
        let start = self.stack.len() - count;
        self.stack[start..].reverse();
    }

    /// Makes the last `count` inputs those of the running function, which is then to start again.
    pub fn restart_with(&mut self, count: usize) {
        for slot in (0..count).rev() {
            let input = self.stack.pop().expect("the inputs were pushed");
            self.store(slot, input);
        }
        self.restart = true;
    }

    /// Applies a closure to any number of arguments.
    #[inline]
    pub fn apply(&mut self, callee: &Value, arguments: &[Value]) -> Outcome<Value> {
        arguments.iter().rev().for_each(|argument| self.push(argument.clone()));
        self.call(callee, arguments.len())
    }

    /// Applies a closure to the last `count` inputs, which were pushed from last to first.
    pub fn call(&mut self, callee: &Value, count: usize) -> Outcome<Value> {
        let Value::Closure(closure) = callee else { unreachable!("the checker found a function") };
        let Closure { function, given } = &**closure;
        given.iter().for_each(|input| self.push(input.clone()));
        let Some(left_over) = (count + given.len()).checked_sub(function.inputs) else {
            let given = self.stack.split_off(self.stack.len() - count - given.len());
            return Ok(Value::Closure(Rc::new(Closure { function: function.clone(), given })));
        };
        let frame = self.stack.len() - function.inputs;
        (function.inputs..function.slots).for_each(|_| self.push(Value::UNIT));
        let result = self.enter(function, frame)?;
        if left_over == 0 { Ok(result) } else { self.call(&result, left_over) }
    }

    /// Runs a function whose frame is the top of the stack. A failure ends the whole run, so it
    /// need not restore anything.
    #[inline]
    fn enter(&mut self, function: &Function, frame: usize) -> Outcome<Value> {
        let used = self.thread_stack_start.abs_diff(thread_stack_position());
        if used + frame * size_of::<Value>() > CALL_STACK {
            return fail("Stack overflow: the recursion is too deep.");
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        let mut result = self.run_body(&function.body)?;
        while self.restart {
            self.restart = false;
            result = self.run_body(&function.body)?;
        }
        self.frame = caller;
        self.stack.truncate(frame);
        Ok(result)
    }
}
