//! Checks consumption in loops. A loop consumes the initial value of each parameter that it may
//! overwrite in some iteration.

use kenaz_base::Diagnostic;

use super::function::overlaps;
use super::value::{RootId, Value, normalised};
use super::{Analysis, Owner, quoted};
use crate::checker::Checked;
use crate::term::{Loop, LoopForm, Pat, PatKind, Term};
use crate::types::Unique;

/// One leaf of a loop's parameters.
struct Carried {
    root: RootId,
    /// Whether its type has a `*`.
    marked: bool,
    consumed: bool,
    first: Vec<RootId>,
    next: Vec<RootId>,
}

impl Analysis<'_> {
    pub(super) fn loop_exp(&mut self, parts: &Loop, term: &Term) -> Checked<Value> {
        let (init, control, body) = (&term.children[0], &term.children[1], &term.children[2]);
        let first = self.value(init)?;
        let is_while = matches!(parts.form, LoopForm::While);
        let source = if is_while { Value::Scalar } else { self.value(control)? };
        let (first_use, log_length) = (self.uses.len(), self.consumption_log.len());
        self.depth += 1;
        let mut carried = Vec::new();
        self.bind_parameters(&parts.pattern, None, &mut carried);
        self.observe(&source, control)?;
        if let LoopForm::ForIn(element) = &parts.form {
            self.bind(
                element,
                self.spread(&source.roots(), &element.ty),
                Owner::Caller(self.depth),
            );
        }
        if is_while {
            self.value(control)?;
        }
        let next = self.value(body)?;
        let consumed: Vec<RootId> =
            self.roll_back(log_length).into_iter().map(|it| it.root).collect();
        for ((leaf, first), next) in carried.iter_mut().zip(first.leaves()).zip(next.leaves()) {
            (leaf.first, leaf.next) = (first.to_vec(), next.to_vec());
            leaf.consumed =
                consumed.contains(&leaf.root) || leaf.marked && !self.only_reads_borrowed(leaf);
        }
        self.spread_consumption(&mut carried, body)?;
        self.keep_outer_uses(first_use);
        self.depth -= 1;
        self.consume_initial_values(&carried, init, first_use)?;
        let mut results = final_roots(&carried).into_iter();
        Ok(self.fresh(&term.ty).map_leaves(&mut |_| results.next().unwrap_or_default()))
    }

    /// A parameter whose type is stated can be consumed only where the type has a `*`.
    fn bind_parameters(
        &mut self,
        pattern: &Pat,
        stated: Option<&Unique>,
        carried: &mut Vec<Carried>,
    ) {
        match &pattern.kind {
            PatKind::Ascribed(inner, unique) => {
                return self.bind_parameters(inner, Some(unique), carried);
            }
            PatKind::Record(parts) => {
                let fields = parts.iter().enumerate();
                return fields.for_each(|(at, part)| {
                    self.bind_parameters(part, stated.map(|it| it.field(at)), carried)
                });
            }
            _ => {}
        }
        let value = self.fresh(&pattern.ty);
        let mut marks = value.marked(stated.unwrap_or(&Unique::No)).into_iter();
        let value = value.map_leaves(&mut |_| {
            let consumed = marks.next() == Some(true);
            let owner = if consumed || stated.is_none() {
                Owner::Local(self.depth)
            } else {
                Owner::Caller(self.depth)
            };
            let root = self.new_root(
                pattern.name().map(|var| self.tables.vars[var].name.clone()),
                pattern.span,
                owner,
            );
            carried.push(Carried {
                root,
                marked: consumed,
                consumed,
                first: Vec::new(),
                next: Vec::new(),
            });
            vec![root]
        });
        self.bind(pattern, value, Owner::Local(self.depth));
    }

    /// Whether a parameter with a `*` starts as an array that cannot be consumed, and is replaced
    /// by the first iteration. If the body does not overwrite it either, it need not be consumed.
    fn only_reads_borrowed(&self, leaf: &Carried) -> bool {
        let is_owned = |&root: &RootId| match self.roots[root].owner {
            Owner::Local(depth) => depth + 1 >= self.depth,
            _ => false,
        };
        !leaf.first.iter().all(is_owned) && !leaf.next.contains(&leaf.root)
    }

    /// What goes into a consumed parameter is consumed by the next iteration.
    fn spread_consumption(&self, carried: &mut [Carried], body: &Term) -> Checked<()> {
        while let Some(position) = carried.iter().position(|leaf| {
            !leaf.consumed
                && carried.iter().any(|other| other.consumed && other.next.contains(&leaf.root))
        }) {
            carried[position].consumed = true;
        }
        let leaves: Vec<&[RootId]> = carried.iter().map(|leaf| &leaf.next[..]).collect();
        for (position, leaf) in carried.iter().enumerate().filter(|(_, leaf)| leaf.consumed) {
            let other = match leaf.next.iter().find(|&&root| self.is_outer(root)) {
                Some(&root) => quoted(&self.roots[root].name),
                None if overlaps(&leaves, position) => "that of another parameter".to_string(),
                None => continue,
            };
            let parameter = &self.roots[leaf.root];
            let message = format!(
                "the next value of {} may share storage with {other}",
                quoted(&parameter.name)
            );
            return Err(Diagnostic::error(body.span, message)
                .label(parameter.span, "the loop consumes this parameter")
                .help("give back a `copy`")
                .into());
        }
        Ok(())
    }

    fn consume_initial_values(
        &mut self,
        carried: &[Carried],
        init: &Term,
        first_use: usize,
    ) -> Checked<()> {
        for leaf in carried.iter().filter(|leaf| leaf.consumed) {
            self.consume(&leaf.first, init)?;
        }
        for leaf in carried.iter().filter(|leaf| !leaf.consumed) {
            self.observe(&Value::Leaf(leaf.first.clone()), init)?;
        }
        match self.uses[first_use..].iter().find(|used| self.consumed.contains_key(&used.root)) {
            Some(used) => Err(self.use_after_consumption(used, &self.consumed[&used.root])),
            None => Ok(()),
        }
    }
}

/// For each parameter, the roots that it may have after any number of iterations.
fn final_roots(carried: &[Carried]) -> Vec<Vec<RootId>> {
    let roots_of = |leaf: &Carried| {
        let (mut roots, mut pending) = (Vec::new(), vec![leaf]);
        while let Some(leaf) = pending.pop() {
            if leaf.consumed {
                continue;
            }
            roots.extend(&leaf.first);
            for &root in &leaf.next {
                if !roots.contains(&root) {
                    roots.push(root);
                    pending.extend(carried.iter().find(|other| other.root == root));
                }
            }
        }
        normalised(roots)
    };
    carried.iter().map(roots_of).collect()
}
