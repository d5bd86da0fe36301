//! The operands and results of each operation.

use kenaz_base::PrimType;

use super::{Stage, Verdict, Verifier, ensure};
use crate::{
    Atom, Derivative, Fragment, FunctionId, Loop, LoopForm, Memory, Mode, Op, Type, Var, View,
};

impl Verifier<'_> {
    /// Gives the types that the operation produces. Some take their shape from `declared`.
    pub(super) fn op(&mut self, op: &Op, declared: &[Type]) -> Verdict<Vec<Type>> {
        let result = || declared.first().cloned().ok_or("the statement has no result");
        let ty = match op {
            Op::Atom(value) | Op::Opaque(value) => self.operand(*value)?,
            Op::Prim(op, ty, args) => {
                ensure!(op.applies_at(*ty), "{op:?} does not apply at {ty}");
                ensure!(op.arity() == args.len(), "{op:?} has {} operands", args.len());
                let mut args = args.iter().enumerate();
                args.try_for_each(|(n, &arg)| self.scalar(arg, op.operand_type(*ty, n)))?;
                Type::Scalar(op.result_type(*ty))
            }
            Op::Assert(assert) => {
                self.scalar(assert.condition, PrimType::Bool)?;
                assert.message.iter().try_for_each(|fragment| self.fragment(fragment))?;
                if self.stage == Stage::Planned {
                    return Ok(Vec::new());
                }
                Type::Scalar(PrimType::Unit)
            }
            Op::Trace(_, value) => return self.operand(*value).map(|_| Vec::new()),
            Op::Index(array, indices) => {
                let ty = self.array(*array)?;
                ensure!(ty.rank() == indices.len(), "{} indices for {ty}", indices.len());
                self.sizes(indices)?;
                Type::Scalar(ty.element())
            }
            Op::View(array, view) => self.view(*array, view, result()?.shape())?,
            Op::Reshape(array) => {
                Type::Array(self.array(*array)?.element(), result()?.shape().into())
            }
            Op::Update { array, view, value } => {
                let value = self.operand(*value)?;
                self.agree(&[self.view(*array, view, value.shape())?], &[value], "the new value")?;
                self.array(*array)?
            }
            Op::Copy(array) => self.array(*array)?,
            Op::Literal(rows) => {
                let ty = result()?;
                ensure!(ty.is_array(), "a literal is an array");
                self.agree(&self.operands(rows)?, &vec![ty.peel(1); rows.len()], "rows")?;
                ty.peel(1).lift(&[(rows.len() as i64).into()])
            }
            Op::Table(elements) => {
                let ty = result()?;
                ensure!(ty.is_array() || ty.is_buffer(), "a table is an array");
                ensure!(elements.iter().all(|x| x.ty() == ty.element()), "an element is no {ty}");
                let count: Option<i64> = ty.shape().iter().map(|size| size.as_i64()).product();
                let fits = ty.is_buffer() || count.is_none_or(|n| n == elements.len() as i64);
                ensure!(fits || !self.surely_runs, "{} elements for {ty}", elements.len());
                ty
            }
            Op::Tuning(..) => Type::SIZE,
            Op::Threshold(threshold) => {
                self.sizes(&[threshold.outer, threshold.inner, threshold.row])?;
                Type::Scalar(PrimType::Bool)
            }
            Op::Park(array) => self.operand(*array).map(|_| Type::SIZE)?,
            Op::Unpark(parked) => self.sizes(&[*parked]).and(result().map_err(String::from))?,
            Op::Scratch => Type::Array(result()?.element(), result()?.shape().into()),
            Op::If(condition, yes, no) => {
                self.scalar(*condition, PrimType::Bool)?;
                let returned = self.body(&[], yes)?;
                self.agree(&returned, declared, "results of the first branch")?;
                return self.body(&[], no);
            }
            Op::Loop(repeat) => return self.repeat(repeat),
            Op::Call(function, args) => return self.call(*function, args),
            Op::Seg(seg) => return self.seg(seg, declared),
            Op::Write { handle, indices, values } => {
                return self.write(*handle, indices, values).map(|()| Vec::new());
            }
            Op::Derivative(derivative) => return self.derivative(derivative),
            Op::Memory(memory) => return self.memory(memory, declared),
        };
        Ok(vec![ty])
    }

    fn fragment(&self, fragment: &Fragment) -> Verdict {
        if let Fragment::Value(value) = *fragment {
            let is_integer = matches!(self.operand(value)?, Type::Scalar(ty) if ty.is_integer());
            ensure!(is_integer, "a message shows {value}, which is no integer");
        }
        Ok(())
    }

    fn array(&self, var: Var) -> Verdict<Type> {
        let ty = self.operand(var)?;
        ensure!(ty.is_array(), "{var} has type {ty}, and is no array");
        Ok(ty)
    }

    /// The element type.
    fn buffer(&self, var: Var) -> Verdict<PrimType> {
        let ty = self.operand(var)?;
        ensure!(ty.is_buffer(), "{var} has type {ty}, and is no buffer");
        Ok(ty.element())
    }

    fn view(&self, array: Var, view: &View, shape: &[Atom]) -> Verdict<Type> {
        let ty = self.array(array)?;
        ensure!(view.start.len() == ty.rank(), "a start of {} for {ty}", view.start.len());
        ensure!(
            view.steps.len() == shape.len(),
            "{} steps for rank {}",
            view.steps.len(),
            shape.len()
        );
        self.sizes(&view.start)?;
        for step in &view.steps {
            ensure!(step.axis < ty.rank(), "{ty} has no axis {}", step.axis);
            self.sizes(&[step.stride])?;
        }
        Ok(Type::new(ty.element(), shape.to_vec()))
    }

    fn repeat(&mut self, repeat: &Loop) -> Verdict<Vec<Type>> {
        let types = self.declared(&repeat.params);
        self.agree(&self.operands(&repeat.init)?, &types, "initial values")?;
        let mut params = repeat.params.clone();
        match repeat.form {
            LoopForm::For { counter, bound } => {
                let ty = self.program.tables.element(counter);
                ensure!(ty.is_integer(), "a loop counts in {ty}");
                self.scalar(bound, ty)?;
                params.push(counter);
            }
            LoopForm::While(flag) => {
                let is_flag = self.declared(&[flag]) == [Type::Scalar(PrimType::Bool)];
                ensure!(
                    is_flag && params.contains(&flag),
                    "{flag} is no bool parameter of the loop"
                );
            }
        }
        let next = self.body(&params, &repeat.body)?;
        self.agree(&next, &types, "next values")?;
        Ok(types)
    }

    fn derivative(&mut self, derivative: &Derivative) -> Verdict<Vec<Type>> {
        ensure!(self.stage == Stage::Combinators, "a derivative is not expanded");
        let args = self.operands(&derivative.args)?;
        let results = self.lambda(&derivative.function, &args)?;
        let (seeds, seeded, derived) = match &derivative.mode {
            Mode::Forward(seeds) => (self.operands(seeds)?, &args, &results[..]),
            Mode::Reverse(seeds) => (self.operands(seeds)?, &results, &args[..]),
            Mode::Custom(adjoint) => {
                (self.lambda(adjoint, &[&results[..], &results].concat())?, &args, &[][..])
            }
        };
        self.agree(&seeds, seeded, "tangents or adjoints")?;
        Ok([&results, derived].concat())
    }

    fn call(&self, id: FunctionId, args: &[Atom]) -> Verdict<Vec<Type>> {
        let function =
            self.program.functions.get(&id).ok_or(format!("there is no function {id}"))?;
        let is_entry = self.program.entries.iter().any(|entry| entry.function == id);
        ensure!(!is_entry, "{id} belongs to an entry point");
        self.agree(&self.operands(args)?, &self.declared(&function.params), "arguments")?;
        Ok(self.declared(&function.results))
    }

    fn memory(&self, memory: &Memory, declared: &[Type]) -> Verdict<Vec<Type>> {
        ensure!(self.stage == Stage::Planned, "memory is not planned yet");
        match memory {
            Memory::Alloc(sizes) => {
                self.sizes(sizes)?;
                return Ok(vec![Type::Buffer(
                    declared.first().map_or(PrimType::Unit, Type::element),
                )]);
            }
            Memory::Load(buffer, index) => {
                self.sizes(&[*index])?;
                return Ok(vec![Type::Scalar(self.buffer(*buffer)?)]);
            }
            Memory::Store(buffer, index, value) => {
                self.sizes(&[*index])?;
                self.scalar(*value, self.buffer(*buffer)?)?;
            }
            Memory::Move { to, to_start, from, from_start, count } => {
                self.sizes(&[*to_start, *from_start, *count])?;
                ensure!(self.buffer(*to)? == self.buffer(*from)?, "{to} and {from} differ in type");
            }
            Memory::Trace { buffer, shape, .. } => self.buffer(*buffer).and(self.sizes(shape))?,
            Memory::Retain(buffer) | Memory::Release(buffer) => self.buffer(*buffer).map(drop)?,
        }
        Ok(Vec::new())
    }
}
