//! Writes a checked definition as a [`Def`].
//!
//! It follows the order of evaluation, and so is also where a size that is needed before it has
//! been computed is found out. The checks that need solved types, of literals and of cases, are
//! made here too.

mod application;
mod expression;
mod pattern;
mod shape;

use kenaz_base::{Sources, Span};
use rustc_hash::FxHashMap;

use crate::checker::{Checked, Checker};
use crate::term::{Function, Term};
use crate::typed::{self, Def, DefId, Exp, ExpKind, Param, Pattern, VarId};
use crate::types::{AbstractId, Global, Tables, Ty, VarKind};

struct Emitter<'a> {
    tables: &'a mut Tables,
    sources: &'a Sources,
    accumulator: Option<AbstractId>,
    /// The definition, and its type and size parameters.
    own: (VarId, &'a [VarId]),
    recursive: bool,
    /// The constants to copy at each mention.
    copied: &'a [VarId],
    /// For each variable that has a value here, the number of functions around its binder.
    bound: FxHashMap<VarId, usize>,
    /// The keys of `bound`, in the order of binding.
    trail: Vec<VarId>,
    /// What each enclosing function captures, from the outermost in.
    captures: Vec<Vec<VarId>>,
    /// The variable that holds a size, by its key. Computing it again might be slow, or might read
    /// an array that has been overwritten since.
    known_sizes: FxHashMap<String, VarId>,
    /// Sizes of an argument that an abstract type does not use. No value has them, and they read 0.
    phantoms: Vec<VarId>,
    /// Whether this is inside a size.
    in_size: bool,
}

impl Checker<'_> {
    pub fn emit_definition(
        &mut self,
        var: VarId,
        source: &Function,
        result: &Ty,
        copied: &[VarId],
    ) -> Checked<DefId> {
        self.tables.vars[var].kind = VarKind::Global(Global::Defined(self.defs.next_key()));
        let (name, span) = (self.tables.vars[var].name.to_string(), self.tables.vars[var].span);
        let in_prelude = self.loader.is_prelude(span);
        let mut emitter = Emitter {
            tables: &mut self.tables,
            sources: &self.loader.sources,
            accumulator: self.primitives.accumulator,
            own: (var, &source.statics),
            recursive: false,
            copied,
            bound: FxHashMap::default(),
            trail: Vec::new(),
            captures: Vec::new(),
            known_sizes: FxHashMap::default(),
            phantoms: Vec::new(),
            in_size: false,
        };
        let mut result_type = typed::Type::Function;
        let function = emitter.function_with(&source.statics, |emitter| {
            let params = emitter.params(source)?;
            result_type = emitter.ty(result, shape::Need::Optional)?;
            Ok((params, emitter.exp(&source.body)?))
        })?;
        let (recursive, attrs) = (emitter.recursive, Vec::new());
        Ok(self.defs.push(Def {
            name,
            span,
            attrs,
            function,
            result: result_type,
            recursive,
            in_prelude,
        }))
    }
}

impl Emitter<'_> {
    fn bind(&mut self, var: VarId) {
        if self.bound.insert(var, self.captures.len()).is_none() {
            self.trail.push(var);
        }
    }

    /// What `emit` binds has no value afterwards.
    fn branch<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.trail.len();
        let result = emit(self);
        self.trail.drain(length..).for_each(|var| _ = self.bound.remove(&var));
        result
    }

    /// Notes that a local variable is needed by what is at `span`.
    fn read(&mut self, var: VarId, span: Span) -> Checked<VarId> {
        let depth = *self.bound.get(&var).ok_or_else(|| self.tables.too_early(var, span))?;
        for captured in self.captures[depth..].iter_mut().rev() {
            if captured.contains(&var) {
                break;
            }
            captured.push(var);
        }
        Ok(var)
    }

    fn function_with(
        &mut self,
        statics: &[VarId],
        emit: impl FnOnce(&mut Self) -> Checked<(Vec<Param>, Exp)>,
    ) -> Checked<typed::Function> {
        self.captures.push(Vec::new());
        let emitted = self.branch(|emitter| {
            statics.iter().for_each(|&var| emitter.bind(var));
            emit(emitter)
        });
        let captures = self.captures.pop().unwrap_or_default();
        emitted.map(|(params, body)| typed::Function {
            statics: statics.to_vec(),
            params,
            body,
            captures,
        })
    }

    fn params(&mut self, function: &Function) -> Checked<Vec<Param>> {
        let params = function.params.iter().map(|param| {
            self.require_sizes(&param.ty, param.span)?;
            let pattern = self.irrefutable(param)?;
            Ok(Param {
                pattern: self.with_sizes(pattern, &[], &param.ty),
                consumed: param.consumes(),
            })
        });
        params.collect()
    }

    fn lambda(&mut self, source: &Function) -> Checked<ExpKind> {
        let function = self
            .function_with(&source.statics, |it| Ok((it.params(source)?, it.exp(&source.body)?)))?;
        Ok(ExpKind::Lambda(function.into()))
    }

    fn temporary(&mut self, span: Span) -> VarId {
        let var = self.tables.new_var("value", span, VarKind::Named);
        self.bind(var);
        var
    }

    /// Evaluates `value` now, as one of `bindings`, and gives an expression that reads the result.
    fn spill(&mut self, value: Exp, bindings: &mut Vec<(Pattern, Exp)>) -> Exp {
        if is_atomic(&value) {
            return value;
        }
        let (var, span) = (self.temporary(value.span), value.span);
        bindings.push((Pattern::Var(var), value));
        local(var, span)
    }

    fn all(&mut self, terms: &[Term]) -> Checked<Vec<Exp>> {
        terms.iter().map(|term| self.exp(term)).collect()
    }

    fn boxed(&mut self, term: &Term) -> Checked<Box<Exp>> {
        self.exp(term).map(Box::new)
    }
}

fn is_atomic(exp: &Exp) -> bool {
    match &exp.kind {
        ExpKind::Local(_, statics) | ExpKind::Global(_, statics) => statics.is_empty(),
        other => matches!(other, ExpKind::Literal(_)),
    }
}

fn local(var: VarId, span: Span) -> Exp {
    Exp { kind: ExpKind::Local(var, Vec::new()), span }
}

fn after(bindings: Vec<(Pattern, Exp)>, kind: ExpKind, span: Span) -> ExpKind {
    if bindings.is_empty() { kind } else { ExpKind::Block(bindings, Exp { kind, span }.into()) }
}
