//! Checks that nothing is used after it has been consumed, and infers which results are unique.
//!
//! Each array that a name is bound to, or each such field of a record, has a *root*. A value's
//! aliases are the roots whose storage it may share, and to consume it is to consume them all.

mod function;
mod loops;
mod value;

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{Lifting, Name};
use rustc_hash::FxHashMap;

use crate::checker::{Checked, Checker, Failure};
use crate::term::{Function, Kind, Pat, PatKind, Term};
use crate::typed::VarId;
use crate::types::{Arg, Tables, Ty, Unique, field_order, position_of};
use value::{RootId, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// It can be consumed, by code inside this many functions and loops.
    Local(usize),
    /// A parameter without a `*`, of the function or loop at this depth.
    Caller(usize),
    Global,
}

struct Root {
    /// The first name that it was bound to.
    name: Option<Name>,
    span: Span,
    owner: Owner,
    /// The constant of an abstract type that this is a mention of.
    constant: Option<VarId>,
}

/// A mention of a root, through a name.
#[derive(Clone)]
struct Use {
    root: RootId,
    name: Option<Name>,
    span: Span,
}

struct Analysis<'a> {
    tables: &'a Tables,
    roots: Vec<Root>,
    values: FxHashMap<VarId, Value>,
    /// The number of enclosing functions and loops.
    depth: usize,
    consumed: FxHashMap<RootId, Use>,
    /// The keys of `consumed`, in order.
    consumption_log: Vec<RootId>,
    /// Uses of roots from outside the function or loop that they are in.
    uses: Vec<Use>,
    copied: Vec<VarId>,
}

#[derive(Default)]
pub struct Ownership {
    /// The parts of the result that are unique, if the function does not declare them.
    pub unique: Option<Unique>,
    /// Futhark lets a program consume a constant of an abstract type. These are the ones that may
    /// be overwritten, here or by a caller, and so must be copied.
    pub copied: Vec<VarId>,
}

impl Checker<'_> {
    pub fn check_consumption(&self, function: &Function, name: Span) -> Checked<Ownership> {
        if function.params.is_empty() && function.declared.as_ref().is_some_and(Unique::any) {
            let error = Diagnostic::error(name, "a constant cannot be unique");
            return Err(error.help("remove the `*`, or make it a function of `()`").into());
        }
        let (values, consumed) = Default::default();
        let mut analysis = Analysis {
            tables: &self.tables,
            roots: Vec::new(),
            values,
            depth: 0,
            consumed,
            consumption_log: Vec::new(),
            uses: Vec::new(),
            copied: Vec::new(),
        };
        let has_size = function.statics.iter().any(|&it| self.tables.param_lifting(it).is_none());
        let unique = match function.params.is_empty() && !has_size {
            true => analysis.value(&function.body).map(|_| None)?,
            false => analysis.function(function)?.1,
        };
        Ok(Ownership { unique, copied: analysis.copied })
    }
}

fn quoted(name: &Option<Name>) -> String {
    name.as_ref().map_or("this value".to_string(), |name| format!("`{name}`"))
}

impl Analysis<'_> {
    fn new_root(&mut self, name: Option<Name>, span: Span, owner: Owner) -> RootId {
        self.roots.push(Root { name, span, owner, constant: None });
        self.roots.len() - 1
    }

    /// The variable that an expression is a part of.
    fn name_of(&self, term: &Term) -> Option<Name> {
        match term.kind {
            Kind::Var(var, _) => Some(self.tables.vars[var].name.clone()),
            Kind::Project(_)
            | Kind::Index(_)
            | Kind::Unpack(_)
            | Kind::Coerce(_)
            | Kind::Attributed(_) => self.name_of(&term.children[0]),
            _ => None,
        }
    }

    fn use_after_consumption(&self, used: &Use, consumer: &Use) -> Failure {
        let root = &self.roots[used.root];
        let mut error = Diagnostic::error(
            used.span,
            format!("{} is used after it was consumed", quoted(&used.name)),
        )
        .here("used here")
        .label(consumer.span, format!("{} is consumed here", quoted(&consumer.name)));
        if used.name != consumer.name {
            let shared = match &root.name {
                Some(name) => format!("both may share storage with `{name}`"),
                None => "both may share storage with this".to_string(),
            };
            error = error.label(root.span, shared);
        }
        error.help("consume a `copy`, or finish using it first").into()
    }

    /// Notes a use of `value`, which is that of `term`.
    fn observe(&mut self, value: &Value, term: &Term) -> Checked<()> {
        for root in value.roots() {
            let used = || Use { root, name: self.name_of(term), span: term.span };
            if let Some(consumer) = self.consumed.get(&root) {
                return Err(self.use_after_consumption(&used(), consumer));
            }
            if self.is_outer(root) {
                self.uses.push(used());
            }
        }
        Ok(())
    }

    fn consume(&mut self, roots: &[RootId], term: &Term) -> Checked<()> {
        for &root in roots {
            let consumer = Use { root, name: self.name_of(term), span: term.span };
            let (reason, help) = match self.roots[root].owner {
                Owner::Local(depth) if depth >= self.depth => {
                    if let Some(earlier) = self.consumed.insert(root, consumer.clone()) {
                        return Err(self.use_after_consumption(&consumer, &earlier));
                    }
                    self.consumption_log.push(root);
                    self.copied.extend(self.roots[root].constant);
                    continue;
                }
                Owner::Local(_) => (
                    "is bound outside this function or loop",
                    "consume a `copy`, or make it a parameter",
                ),
                Owner::Caller(_) => (
                    "is a parameter without a `*`",
                    "consume a `copy`, or put a `*` before its type",
                ),
                Owner::Global => ("is a constant", "consume a `copy`"),
            };
            let root = &self.roots[root];
            let shares = if consumer.name == root.name {
                String::new()
            } else {
                format!("it may share storage with {}", quoted(&root.name))
            };
            return Err(Diagnostic::error(
                term.span,
                format!("{} cannot be consumed", quoted(&consumer.name)),
            )
            .here(shares)
            .label(root.span, format!("{} {reason}", quoted(&root.name)))
            .help(help)
            .into());
        }
        Ok(())
    }

    /// Forgets what has been consumed since the log had this length, and gives it.
    fn roll_back(&mut self, length: usize) -> Vec<Use> {
        self.consumption_log
            .drain(length..)
            .filter_map(|root| self.consumed.remove(&root))
            .collect()
    }

    /// Binds a pattern. A part that has no root yet gets one, with this owner.
    fn bind(&mut self, pattern: &Pat, value: Value, owner: Owner) {
        match &pattern.kind {
            PatKind::Var(var) => {
                let name = &self.tables.vars[*var].name;
                let value = self.shaped(value, &pattern.ty).map_leaves(&mut |roots| match roots
                    .is_empty()
                {
                    true => vec![self.new_root(Some(name.clone()), pattern.span, owner)],
                    false => roots,
                });
                self.values.insert(*var, value);
            }
            PatKind::Record(parts) => {
                parts
                    .iter()
                    .enumerate()
                    .for_each(|(at, part)| self.bind(part, value.field(at), owner));
            }
            _ => pattern.parts().iter().for_each(|part| self.bind(part, value.clone(), owner)),
        }
    }

    /// The value of a variable or of a field of one, without using it.
    fn place(&mut self, term: &Term) -> Checked<Value> {
        match &term.kind {
            // With a size argument, a constant is computed anew at each use.
            Kind::Var(var, args)
                if self.tables.is_global(*var)
                    && args.iter().any(|arg| matches!(arg, Arg::Size(_))) =>
            {
                Ok(self.fresh(&term.ty))
            }
            Kind::Var(var, _) if self.tables.is_global(*var) => Ok(self.global(*var, &term.ty)),
            Kind::Var(var, _) => {
                Ok(self.shaped(self.values.get(var).cloned().unwrap_or(Value::Scalar), &term.ty))
            }
            Kind::Project(name) => Ok(self
                .place(&term.children[0])?
                .field(self.field_position(&term.children[0], name))),
            _ => self.value(term),
        }
    }

    fn field_position(&self, record: &Term, name: &str) -> usize {
        let Ty::Record(fields) = self.tables.resolve(&record.ty) else { return 0 };
        position_of(&fields, name).unwrap_or(0)
    }

    fn global(&mut self, var: VarId, ty: &Ty) -> Value {
        let var = self.tables.canonical(var);
        let definition = &self.tables.vars[var];
        let (name, span) = (Some(definition.name.clone()), definition.span);
        match self.tables.resolve(ty) {
            Ty::Record(fields) => {
                Value::Record(fields.iter().map(|(_, ty)| self.global(var, ty)).collect())
            }
            Ty::Arrow(_) => self.fresh(ty),
            _ if self.holds_array(ty) => {
                Value::Leaf(vec![self.new_root(name, span, Owner::Global)])
            }
            _ => self.fresh(ty).map_leaves(&mut |_| {
                let root = self.new_root(name.clone(), span, Owner::Local(self.depth));
                self.roots[root].constant = Some(var);
                vec![root]
            }),
        }
    }

    /// The values of terms that are evaluated in this order, and then all used at once.
    fn together<'t>(
        &mut self,
        terms: impl Iterator<Item = &'t Term> + Clone,
    ) -> Checked<Vec<Value>> {
        let before = self.consumption_log.len();
        let values = terms.clone().map(|term| self.value(term)).collect::<Checked<Vec<_>>>()?;
        if self.consumption_log.len() > before {
            values.iter().zip(terms).try_for_each(|(value, term)| self.observe(value, term))?;
        }
        Ok(values)
    }

    fn value(&mut self, term: &Term) -> Checked<Value> {
        let children = &term.children[..];
        match &term.kind {
            Kind::Var(..) | Kind::Project(_) => {
                let value = self.place(term)?;
                self.observe(&value, term).map(|()| value)
            }
            Kind::UpdateField(name) => self.update_field(name, term),
            Kind::Update(_) => self.update(term),
            Kind::Apply { infix } => self.application(term, *infix),
            Kind::Lambda(function) => self.lambda(function),
            Kind::Block(patterns) => self.block(patterns, children),
            Kind::If => {
                self.value(&children[0]).and_then(|_| self.branches(&[], Value::Scalar, term))
            }
            Kind::Match(patterns) => {
                self.value(&children[0]).and_then(|it| self.branches(patterns, it, term))
            }
            Kind::Loop(parts) => self.loop_exp(parts, term),
            Kind::Assert(_) => self.value(&children[0]).and_then(|_| self.value(&children[1])),
            Kind::Coerce(_) | Kind::Attributed(_) | Kind::Named(_) | Kind::Unpack(_) => {
                self.value(&children[0])
            }
            _ => self.together(children.iter()).map(|values| self.combine(term, values)),
        }
    }

    fn combine(&self, term: &Term, values: Vec<Value>) -> Value {
        match &term.kind {
            Kind::Record(names) => {
                let mut fields: Vec<_> = names.iter().zip(values).collect();
                fields.sort_by(|a, b| field_order(a.0, b.0));
                Value::Record(fields.into_iter().map(|(_, value)| value).collect())
            }
            Kind::Construct(_) => self.spread(&Value::Record(values).roots(), &term.ty),
            Kind::Index(_) => self.spread(&values[0].roots(), &term.ty),
            _ => self.fresh(&term.ty),
        }
    }

    fn update_field(&mut self, name: &str, term: &Term) -> Checked<Value> {
        let record = &term.children[0];
        let Value::Record(mut fields) = self.place(record)? else {
            return self.value(&term.children[1]);
        };
        let position = self.field_position(record, name);
        fields[position] = Value::Scalar;
        let value = self.value(&term.children[1])?;
        self.observe(&Value::Record(fields.clone()), record)?;
        fields[position] = value;
        Ok(Value::Record(fields))
    }

    fn update(&mut self, term: &Term) -> Checked<Value> {
        let values = self.together(term.children.iter())?;
        let ([.., value, array], [.., written, target]) = (&term.children[..], &values[..]) else {
            return Ok(Value::Scalar);
        };
        let roots = target.roots();
        if written.roots().iter().any(|root| roots.contains(root)) {
            return Err(Diagnostic::error(
                value.span,
                "this may share storage with the array it is written to",
            )
            .label(array.span, "the array")
            .help("write a `copy`")
            .into());
        }
        self.consume(&roots, array)?;
        Ok(self.fresh(&term.ty))
    }

    fn block(&mut self, patterns: &[Pat], children: &[Term]) -> Checked<Value> {
        for (pattern, term) in patterns.iter().zip(children) {
            let before = self.consumption_log.len();
            let value = self.value(term)?;
            self.reject_consuming_function(term, before)?;
            self.bind(pattern, value, Owner::Local(self.depth));
        }
        self.value(&children[patterns.len()])
    }

    /// A function that holds what it has consumed would consume it again at each call.
    fn reject_consuming_function(&self, term: &Term, log_length: usize) -> Checked<()> {
        match self.consumption_log.get(log_length) {
            Some(root) if self.holds_function(&term.ty) => Err(Diagnostic::error(
                term.span,
                "an expression that gives a function cannot consume anything",
            )
            .label(self.consumed[root].span, "consumed here")
            .help("give the function all its arguments at once")
            .into()),
            _ => Ok(()),
        }
    }

    fn holds_function(&self, ty: &Ty) -> bool {
        let ty = self.tables.resolve(ty);
        self.tables.lifting(&ty) == Lifting::Functions
            && (matches!(ty, Ty::Arrow(_))
                || ty.inner_types().any(|inner| self.holds_function(inner)))
    }

    fn branches(&mut self, patterns: &[Pat], scrutinee: Value, term: &Term) -> Checked<Value> {
        let before = self.consumption_log.len();
        let (mut result, mut consumed) = (self.fresh(&term.ty), Vec::new());
        for (position, branch) in term.children[1..].iter().enumerate() {
            if let Some(pattern) = patterns.get(position) {
                self.bind(pattern, scrutinee.clone(), Owner::Local(self.depth));
            }
            result = result.union(&self.value(branch)?);
            consumed.extend(self.roll_back(before));
        }
        for consumer in consumed {
            if !self.consumed.contains_key(&consumer.root) {
                self.consumption_log.push(consumer.root);
                self.consumed.insert(consumer.root, consumer);
            }
        }
        // What one branch consumes and another gives back now belongs to the result alone.
        let mut heirs = FxHashMap::default();
        Ok(result.map_roots(&mut |root| match self.consumed.contains_key(&root) {
            true => vec![
                *heirs
                    .entry(root)
                    .or_insert_with(|| self.new_root(None, term.span, Owner::Local(self.depth))),
            ],
            false => vec![root],
        }))
    }
}
