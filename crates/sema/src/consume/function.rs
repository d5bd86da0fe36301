//! Checks consumption in functions and in their applications.

use kenaz_base::{Diagnostic, Span};

use super::value::{RootId, Value, normalised};
use super::{Analysis, Owner, quoted};
use crate::checker::Checked;
use crate::term::{Function, Kind, Term};
use crate::types::{Ty, Unique};

/// Whether the leaf at `position` shares a root with another.
pub(super) fn overlaps(leaves: &[&[RootId]], position: usize) -> bool {
    let others = leaves.iter().enumerate().filter(|&(other, _)| other != position);
    others.flat_map(|(_, roots)| *roots).any(|root| leaves[position].contains(root))
}

fn last_span(term: &Term) -> Span {
    match (&term.kind, term.children.last()) {
        (Kind::Block(_), Some(body)) => last_span(body),
        _ => term.span,
    }
}

impl Analysis<'_> {
    pub(super) fn lambda(&mut self, function: &Function) -> Checked<Value> {
        Ok(match self.function(function)? {
            (captured, Some(unique)) => Value::Fresh(captured, function.params.len(), unique),
            (captured, None) => Value::Leaf(captured),
        })
    }

    /// Gives the roots that the function captures and, if it declares none, its unique results.
    pub(super) fn function(
        &mut self,
        function: &Function,
    ) -> Checked<(Vec<RootId>, Option<Unique>)> {
        let (first_use, log_length) = (self.uses.len(), self.consumption_log.len());
        self.depth += 1;
        for param in &function.params {
            let owner =
                if param.consumes() { Owner::Local(self.depth) } else { Owner::Caller(self.depth) };
            self.bind(param, self.fresh(&param.ty), owner);
        }
        let result = self.value(&function.body)?;
        self.reject_global_alias(&result, &function.body)?;
        self.copied.extend(result.roots().into_iter().filter_map(|root| self.roots[root].constant));
        let leaves = result.leaves();
        let reasons: Vec<_> = (0..leaves.len())
            .map(|position| self.why_shared(&leaves, position, &function.body))
            .collect();
        let inferred = match &function.declared {
            None => Some(result.marking(&mut reasons.iter().map(Option::is_none))),
            Some(declared) => match reasons
                .into_iter()
                .zip(result.marked(declared))
                .find(|(why, marked)| *marked && why.is_some())
            {
                Some((Some(error), _)) => return Err(error.into()),
                _ => None,
            },
        };
        self.roll_back(log_length);
        self.keep_outer_uses(first_use);
        self.depth -= 1;
        let captured = self.uses[first_use..].iter().map(|used| used.root);
        Ok((
            normalised(captured.filter(|&root| self.roots[root].owner != Owner::Global).collect()),
            inferred,
        ))
    }

    /// Whether a root was bound outside the innermost function or loop.
    pub(super) fn is_outer(&self, root: RootId) -> bool {
        match self.roots[root].owner {
            Owner::Local(depth) | Owner::Caller(depth) => depth < self.depth,
            Owner::Global => true,
        }
    }

    /// Of the uses from `first` on, keeps one for each outer root.
    pub(super) fn keep_outer_uses(&mut self, first: usize) {
        let mut inner = self.uses.split_off(first);
        inner.retain(|used| self.is_outer(used.root));
        inner.sort_by_key(|used| used.root);
        inner.dedup_by_key(|used| used.root);
        self.uses.extend(inner);
    }

    fn reject_global_alias(&self, result: &Value, body: &Term) -> Checked<()> {
        let roots = result.roots().into_iter().map(|root| &self.roots[root]);
        let Some(global) = roots.into_iter().find(|root| root.owner == Owner::Global) else {
            return Ok(());
        };
        let message = format!(
            "a function's result may not share storage with the constant {}",
            quoted(&global.name)
        );
        Err(Diagnostic::error(last_span(body), message)
            .label(global.span, "defined here")
            .help("give back a `copy`")
            .into())
    }

    /// The error that it would be to call this part of a result unique.
    fn why_shared(&self, leaves: &[&[RootId]], position: usize, body: &Term) -> Option<Diagnostic> {
        let error = |text: String| {
            Diagnostic::error(last_span(body), "the result is declared unique, but is not")
                .here(text)
                .help("give back a `copy`")
        };
        let is_borrowed = |&&root: &&RootId| {
            self.is_outer(root) || self.roots[root].owner == Owner::Caller(self.depth)
        };
        match leaves[position].iter().find(is_borrowed).map(|&root| &self.roots[root]) {
            Some(root) => Some(
                error(format!("it may share storage with {}", quoted(&root.name)))
                    .label(root.span, "the function does not own this"),
            ),
            None => overlaps(leaves, position)
                .then(|| error("two of its parts may share storage".to_string())),
        }
    }

    pub(super) fn application(&mut self, term: &Term, infix: bool) -> Checked<Value> {
        let (function, args) = (&term.children[0], &term.children[1..]);
        let mut order: Vec<usize> = (0..term.children.len()).collect();
        if infix {
            order.rotate_left(1)
        } else {
            order.reverse()
        }
        let mut values = vec![Value::Scalar; order.len()];
        for position in order {
            let before = self.consumption_log.len();
            values[position] = self.value(&term.children[position])?;
            if position > 0 {
                self.reject_consuming_function(&term.children[position], before)?;
            }
        }
        let (mut ty, mut unique, mut observed) = (function.ty.clone(), Unique::No, vec![0]);
        for (position, arg) in args.iter().enumerate() {
            let Ty::Arrow(arrow) = self.tables.resolve(&ty) else { break };
            let value = &values[position + 1];
            if arrow.consumes {
                let leaves = value.leaves();
                if (0..leaves.len()).any(|leaf| overlaps(&leaves, leaf)) {
                    let error = Diagnostic::error(
                        arg.span,
                        "parts of this consumed argument may share storage",
                    );
                    return Err(error.help("pass a `copy`").into());
                }
                self.consume(&value.roots(), arg)?;
            } else {
                observed.push(position + 1);
            }
            (ty, unique) = (arrow.result.clone(), arrow.unique.clone());
        }
        observed
            .iter()
            .try_for_each(|&position| self.observe(&values[position], &term.children[position]))?;
        let shared =
            normalised(observed.iter().flat_map(|&position| values[position].roots()).collect());
        Ok(match &values[0] {
            Value::Fresh(_, arity, inferred) if *arity > args.len() => {
                Value::Fresh(shared, arity - args.len(), inferred.clone())
            }
            Value::Fresh(_, arity, inferred) if *arity == args.len() => {
                self.result(term, shared, inferred)
            }
            _ => self.result(term, shared, &unique),
        })
    }

    /// The parts of a result that are not unique may share storage with `shared` and each other.
    fn result(&mut self, call: &Term, mut shared: Vec<RootId>, unique: &Unique) -> Value {
        let value = self.fresh(&call.ty);
        let marks = value.marked(unique);
        if marks.iter().filter(|&&is_unique| !is_unique).count() > 1 {
            shared.push(self.new_root(None, call.span, Owner::Local(self.depth)));
        }
        let mut marks = marks.into_iter();
        value.map_leaves(&mut |_| {
            if marks.next() == Some(true) { Vec::new() } else { shared.clone() }
        })
    }
}
