//! A plain evaluator for programs whose memory is not planned, to find the pass that changed a result.
//!
//! It also checks what the verifier cannot: that each array has the sizes of its type, and that no
//! unchecked index or view is out of range.

mod array;
mod seg;

use cranelift_entity::SecondaryMap;
use kenaz_base::{Scalar, Sources, Span};
use kenaz_data::Value as Data;
use rustc_hash::FxHashMap;

use crate::{
    Assert, Atom, Body, Entry, Fragment, FunctionId, Loop, LoopForm, Op, Program, Stmt, Var, View,
};
use array::{Array, Part, count};
use seg::OpenTarget;

const MAX_CALL_DEPTH: usize = 50_000;
const STACK_BYTES: usize = 1 << 30;
const MAX_FRAMES_SHOWN: usize = 32;

/// Runs the constants and an entry point of a verified program, on arguments of the right types.
/// A failure is a message and a line for each frame. `trace` is given what `#[trace]` prints.
pub fn evaluate(
    program: &Program,
    sources: &Sources,
    entry: &Entry,
    arguments: &[Data],
    trace: &mut (dyn FnMut(&str) + Send),
) -> Result<Vec<Data>, String> {
    let run = || {
        let (values, active) = (SecondaryMap::new(), FxHashMap::default());
        Machine {
            program,
            values,
            active,
            depth: 0,
            targets: Vec::new(),
            parked: Vec::new(),
            trace,
        }
        .run(entry, arguments)
    };
    let outcome = std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => fail(format!("Cannot start the evaluator's thread: {error}.")),
        }
    });
    outcome.map_err(|fault| {
        let frames = fault.frames.iter().take(MAX_FRAMES_SHOWN);
        frames.fold(fault.message, |text, &span| text + "\n  at " + &sources.position(span))
    })
}

struct Fault {
    message: String,
    frames: Vec<Span>,
}

type Outcome<T> = Result<T, Box<Fault>>;

fn fail<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Box::new(Fault { message: message.into(), frames: Vec::new() }))
}

/// A fault of the compiler, or of code whose checks are turned off.
fn internal<T>(message: String) -> Outcome<T> {
    fail(format!("internal error: {message}"))
}

#[derive(Clone)]
enum Value {
    Scalar(Scalar),
    Array(std::rc::Rc<Array>),
    /// A position in `Machine::targets`.
    Handle(usize),
}

impl Default for Value {
    fn default() -> Value {
        Value::Scalar(Scalar::UNIT)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Value {
        if array.shape.is_empty() {
            return Value::Scalar(Scalar::from_bits(array.element, array.elements()[0]));
        }
        Value::Array(array.into())
    }
}

impl Value {
    fn scalar(&self) -> Scalar {
        let Value::Scalar(scalar) = self else { unreachable!("the verifier checks ranks") };
        *scalar
    }

    fn shape(&self) -> &[i64] {
        if let Value::Array(array) = self { &array.shape } else { &[] }
    }

    fn elements(&self) -> Vec<u64> {
        if let Value::Array(array) = self { array.elements() } else { vec![self.scalar().bits()] }
    }

    fn to_data(&self) -> Data {
        let Value::Array(array) = self else { return self.scalar().into() };
        let scalars =
            array.elements().into_iter().map(|bits| Scalar::from_bits(array.element, bits));
        Data::from_scalars(
            array.element,
            array.shape.iter().map(|&n| n as usize).collect(),
            scalars,
        )
    }
}

struct Machine<'a> {
    program: &'a Program,
    /// One slot for each variable. A recursive call saves and restores those of its function.
    values: SecondaryMap<Var, Value>,
    /// How many calls of each function are running.
    active: FxHashMap<FunctionId, usize>,
    depth: usize,
    targets: Vec<OpenTarget<'a>>,
    parked: Vec<Value>,
    trace: &'a mut (dyn FnMut(&str) + Send),
}

impl<'a> Machine<'a> {
    fn run(&mut self, entry: &Entry, arguments: &[Data]) -> Outcome<Vec<Data>> {
        self.program.constants.iter().try_for_each(|stmt| self.stmt(stmt))?;
        let sizes = |data: &Data| data.shape().iter().map(|&size| size as i64).collect::<Vec<_>>();
        let mut args: Vec<Value> =
            arguments.iter().flat_map(sizes).map(|size| Value::Scalar(size.into())).collect();
        for data in arguments {
            let bits = data.scalars().map(Scalar::bits).collect();
            args.push(Array::new(data.element(), sizes(data), bits)?.into());
        }
        let results = self.call(entry.function, args)?;
        let (sizes, values) =
            results.split_at(results.len() - entry.signature.result.leaves().len());
        let stated = sizes.iter().map(|size| size.scalar().as_i64());
        if !stated.eq(values.iter().flat_map(Value::shape).copied()) {
            return internal("the entry point returns the wrong sizes".into());
        }
        Ok(values.iter().map(Value::to_data).collect())
    }

    fn value(&self, atom: Atom) -> Value {
        match atom {
            Atom::Var(var) => self.values[var].clone(),
            Atom::Const(value) => Value::Scalar(value),
        }
    }

    fn all(&self, atoms: &[Atom]) -> Vec<Value> {
        atoms.iter().map(|&atom| self.value(atom)).collect()
    }

    fn scalar(&self, atom: Atom) -> Scalar {
        self.value(atom).scalar()
    }

    fn integers(&self, atoms: &[Atom]) -> Vec<i64> {
        atoms.iter().map(|&atom| self.scalar(atom).as_i64()).collect()
    }

    fn array(&self, var: Var) -> &Array {
        let Value::Array(array) = &self.values[var] else { unreachable!("{var} is an array") };
        array
    }

    /// The sizes that a variable's type states.
    fn shape(&self, var: Var) -> Vec<i64> {
        self.integers(self.program.tables.shape(var))
    }

    fn bind(&mut self, vars: &[Var], values: impl IntoIterator<Item = Value>) -> Outcome<()> {
        for (&var, value) in vars.iter().zip(values) {
            if matches!(value, Value::Array(_)) && value.shape() != self.shape(var) {
                let (actual, stated) = (value.shape(), self.shape(var));
                return internal(format!(
                    "{var} has the shape {actual:?}, but its type {stated:?}"
                ));
            }
            self.values[var] = value;
        }
        Ok(())
    }

    fn body(&mut self, body: &'a Body) -> Outcome<Vec<Value>> {
        body.stmts.iter().try_for_each(|stmt| self.stmt(stmt))?;
        Ok(self.all(&body.results))
    }

    fn stmt(&mut self, stmt: &'a Stmt) -> Outcome<()> {
        self.perform(stmt).map_err(|mut fault| {
            if fault.frames.is_empty() || matches!(stmt.op, Op::Call(..)) {
                fault.frames.extend(self.program.tables.frames(stmt.origin));
            }
            fault
        })
    }

    fn perform(&mut self, stmt: &'a Stmt) -> Outcome<()> {
        let values = match &stmt.op {
            Op::If(condition, yes, no) => {
                self.body(if self.scalar(*condition).as_bool() { yes } else { no })?
            }
            Op::Loop(repeat) => self.repeat(repeat)?,
            Op::Call(function, args) => self.call(*function, self.all(args))?,
            Op::Seg(seg) => return self.seg(seg, &stmt.results),
            Op::Write { handle, indices, values } => return self.write(*handle, indices, values),
            Op::Trace(label, value) => {
                let line = format!("{label}: {}", self.value(*value).to_data());
                (self.trace)(&line);
                return Ok(());
            }
            Op::Derivative(_) => return internal("a derivative must be expanded first".into()),
            Op::Memory(_) => return internal("planned memory cannot be evaluated".into()),
            op => {
                let value = self.single(op, stmt.results[0])?;
                return self.bind(&stmt.results, [value]);
            }
        };
        self.bind(&stmt.results, values)
    }

    /// An operation with one result and no effect on the machine.
    fn single(&mut self, op: &Op, result: Var) -> Outcome<Value> {
        let fresh =
            |bits| Array::new(self.program.tables.element(result), self.shape(result), bits);
        let array = match op {
            Op::Atom(value) | Op::Opaque(value) => return Ok(self.value(*value)),
            Op::Prim(op, ty, args) => {
                let operands =
                    [0, 1, 2].map(|n| args.get(n).map_or(Scalar::UNIT, |&x| self.scalar(x)));
                return match op.eval(*ty, &operands[..args.len()]) {
                    Some(value) => Ok(Value::Scalar(value)),
                    None => {
                        internal(format!("an unchecked {op:?} has the operand {}", operands[1]))
                    }
                };
            }
            Op::Tuning(_, otherwise) => return Ok(Value::Scalar((*otherwise).into())),
            Op::Threshold(_) => return Ok(Value::Scalar(false.into())),
            Op::Assert(assert) => return self.assert(assert),
            Op::Index(array, indices) => {
                return self.array(*array).get(&self.integers(indices)).map(Value::Scalar);
            }
            Op::View(array, view) => self.array(*array).view(self.part(view, self.shape(result))),
            Op::Reshape(array) => self.array(*array).reshape(self.shape(result)),
            Op::Update { array, view, value } => {
                let value = self.value(*value);
                self.array(*array).update(self.part(view, value.shape().to_vec()), value.elements())
            }
            Op::Park(array) => {
                self.parked.push(self.values[*array].clone());
                return Ok(Value::Scalar((self.parked.len() as i64 - 1).into()));
            }
            Op::Unpark(at) => return Ok(self.parked[self.integers(&[*at])[0] as usize].clone()),
            Op::Copy(array) => return Ok(self.values[*array].clone()),
            Op::Literal(rows) => fresh(self.all(rows).iter().flat_map(Value::elements).collect()),
            Op::Table(elements) => fresh(elements.iter().map(|scalar| scalar.bits()).collect()),
            Op::Scratch => fresh(vec![0; count(&self.shape(result))?]),
            _ => unreachable!("`perform` has the other operations"),
        };
        array.map(Value::from)
    }

    fn part(&self, view: &View, shape: Vec<i64>) -> Part {
        let steps = view.steps.iter().map(|step| (step.axis, self.scalar(step.stride).as_i64()));
        Part { start: self.integers(&view.start), steps: steps.collect(), shape }
    }

    fn assert(&self, assert: &Assert) -> Outcome<Value> {
        if self.scalar(assert.condition).as_bool() {
            return Ok(Value::default());
        }
        let fragments = assert.message.iter().map(|fragment| match fragment {
            Fragment::Text(text) => text.clone(),
            Fragment::Value(value) => self.scalar(*value).as_int().to_string(),
        });
        fail(fragments.collect::<String>())
    }

    fn repeat(&mut self, repeat: &'a Loop) -> Outcome<Vec<Value>> {
        self.bind(&repeat.params, self.all(&repeat.init))?;
        for iteration in 0.. {
            match repeat.form {
                LoopForm::For { counter, bound } if iteration < self.scalar(bound).as_int() => {
                    let ty = self.program.tables.element(counter);
                    self.values[counter] = Value::Scalar(Scalar::from_int(ty, iteration));
                }
                LoopForm::While(flag) if self.scalar(flag.into()).as_bool() => {}
                _ => break,
            }
            let next = self.body(&repeat.body)?;
            self.bind(&repeat.params, next)?;
        }
        Ok(repeat.params.iter().map(|&param| self.values[param].clone()).collect())
    }

    fn call(&mut self, id: FunctionId, args: Vec<Value>) -> Outcome<Vec<Value>> {
        if self.depth == MAX_CALL_DEPTH {
            return fail("Stack overflow: the recursion is too deep.");
        }
        let function = &self.program.functions[&id];
        let mut own = Vec::new();
        if self.active.get(&id).is_some_and(|&calls| calls > 0) {
            own.extend(&function.params);
            function
                .body
                .walk(&mut |stmt| own.extend(stmt.results.iter().chain(stmt.op.binders())));
        }
        let saved: Vec<Value> = own.iter().map(|&var| self.values[var].clone()).collect();
        *self.active.entry(id).or_default() += 1;
        self.depth += 1;
        // Not checked: an entry point's types state sizes that it has yet to check.
        function.params.iter().zip(args).for_each(|(&param, arg)| self.values[param] = arg);
        let results = self.body(&function.body)?;
        self.depth -= 1;
        *self.active.entry(id).or_default() -= 1;
        own.into_iter().zip(saved).for_each(|(var, value)| self.values[var] = value);
        Ok(results)
    }
}
