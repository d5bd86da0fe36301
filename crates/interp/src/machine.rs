//! The stack of frames, and how functions are called.

use std::rc::Rc;

use kenaz_base::Scalar;

use crate::derivatives::Derivatives;
use crate::failure::{Outcome, Site, fail};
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

/// A frame begins with its inputs: captured values, static arguments, and then arguments.
pub(crate) struct Function {
    pub inputs: usize,
    pub slots: usize,
    pub body: Code,
}

/// A function, and fewer inputs than it needs.
pub(crate) struct Closure {
    pub function: Rc<Function>,
    pub given: Vec<Value>,
}

pub(crate) struct Machine<'a> {
    /// A value for each definition so far: a closure, or what a constant came to.
    pub globals: Vec<Value>,
    pub trace: &'a mut dyn FnMut(&str),
    /// Set by a function that has replaced its own inputs, in place of calling itself.
    pub restart: bool,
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
        Machine { globals, trace, restart: false, derivatives, stack, frame: 0, thread_stack_start }
    }

    #[inline]
    pub fn slot(&self, slot: usize) -> &Value {
        &self.stack[self.frame + slot]
    }

    #[inline]
    pub fn store(&mut self, slot: usize, value: Value) {
        self.stack[self.frame + slot] = value;
    }

    /// Calls a function on all its inputs, which are computed in the given order of positions.
    #[inline]
    pub fn call(
        &mut self,
        function: &Function,
        inputs: &[(usize, Code)],
        site: Site,
    ) -> Outcome<Value> {
        let frame = self.stack.len();
        self.stack.resize_with(frame + function.slots, || Value::UNIT);
        for (position, input) in inputs {
            self.stack[frame + position] = input.run(self)?;
        }
        site.blame(self.enter(function, frame))
    }

    /// Applies a closure to any number of arguments.
    pub fn apply(&mut self, callee: &Value, arguments: &[Value]) -> Outcome<Value> {
        let Value::Closure(closure) = callee else { unreachable!("the checker found a function") };
        let Closure { function, given } = &**closure;
        let Some((now, later)) = arguments.split_at_checked(function.inputs - given.len()) else {
            let given = [given, arguments].concat();
            return Ok(Value::Closure(Rc::new(Closure { function: function.clone(), given })));
        };
        let frame = self.stack.len();
        self.stack.extend_from_slice(given);
        self.stack.extend_from_slice(now);
        self.stack.resize_with(frame + function.slots, || Value::UNIT);
        let result = self.enter(function, frame)?;
        if later.is_empty() { Ok(result) } else { self.apply(&result, later) }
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
        let mut result = function.body.run(self)?;
        while std::mem::take(&mut self.restart) {
            result = function.body.run(self)?;
        }
        self.frame = caller;
        self.stack.truncate(frame);
        Ok(result)
    }
}
