//! Plans the arrays that pass through branches, loops and calls.

use kenaz_ir::{Atom, Body, FunctionId, Loop, LoopForm, Op, Var};

use super::{Layout, Planner, Value};

/// How a loop carries one parameter.
enum Carry {
    /// The body only updates it.
    InPlace,
    /// In its parts, so that each trip may bring a new buffer.
    Parts(Vec<Var>),
    /// In two buffers that take turns. Then no allocation outlives a trip, as kernels and vector
    /// code require.
    Swapped { current: Var, spare: Var },
    /// Likewise, but each trip copies the second buffer to the first. Lanes leave a `while` loop at
    /// different times, and would disagree on whose turn it is.
    CopiedBack([Layout; 2]),
}

impl Planner<'_> {
    fn has_size_among(&self, var: Var, sizes: &[Var]) -> bool {
        self.b
            .tables
            .shape(var)
            .iter()
            .any(|size| size.as_var().is_some_and(|v| sizes.contains(&v)))
    }

    pub(super) fn branch(&mut self, results: &[Var], condition: Atom, yes: Body, no: Body) {
        let mut places = vec![None; results.len()];
        let mut passed = Vec::new();
        for (position, &result) in results.iter().enumerate() {
            let root = self.roots.root(result);
            let made_in = |body: &Body| {
                let root = self.roots.root(body.results[position].array());
                let makes = |op: &Op| !matches!(op, Op::View(..) | Op::Reshape(_));
                body.stmts.iter().any(|stmt| stmt.results.contains(&root) && makes(&stmt.op))
            };
            if !self.is_array(result) {
                passed.push(position);
            } else if root != result {
                // Defined below, once its sizes are.
            } else if self.wishes.contains_key(&result)
                || self.inside_seg
                    && !self.has_size_among(result, results)
                    && (made_in(&yes) && made_in(&no)
                        || self.shape(result).iter().all(|size| size.as_const().is_some()))
            {
                places[position] = Some(self.storage(result));
            } else {
                passed.push(position);
            }
        }
        let [mut yes, mut no] = [yes, no].map(|body| {
            self.nested(|planner| {
                let values = planner.body(body, &places);
                passed.iter().flat_map(|&at| planner.parts_of(values[at].clone())).collect()
            })
        });
        // A part that both branches agree on needs no result, and stays the same for all lanes.
        let pairs: Vec<(Atom, Atom)> = yes.results.drain(..).zip(no.results.drain(..)).collect();
        let mut pairs = pairs.into_iter();
        let mut bound = Vec::new();
        let parts: Vec<Vec<Atom>> = (passed.iter())
            .map(|&position| {
                let receivers = self.parts_for(results[position]).into_iter().zip(&mut pairs);
                let parts = receivers.map(|(receiver, (from_yes, from_no))| {
                    if from_yes == from_no {
                        return from_yes;
                    }
                    yes.results.push(from_yes);
                    no.results.push(from_no);
                    bound.push(receiver);
                    receiver.into()
                });
                parts.collect()
            })
            .collect();
        let op = Op::If(self.atom(condition), Box::new(yes), Box::new(no));
        self.b.push(bound, op, Vec::new());
        for (&position, parts) in passed.iter().zip(parts) {
            self.define_from_parts(results[position], &parts);
        }
        for &result in results {
            if self.is_array(result) && self.roots.root(result) != result {
                self.define(result, self.value(self.roots.root(result).into()));
            }
        }
    }

    pub(super) fn repeat(&mut self, results: &[Var], repeat: Loop) {
        let Loop { params: old_params, init: old_init, mut form, body } = repeat;
        let (mut params, mut init) = (Vec::new(), Vec::new());
        let mut carries = Vec::new();
        // Arrays that only trade places need no further buffer.
        let only_permutes = body
            .results
            .iter()
            .filter_map(|next| next.as_var())
            .all(|next| !self.is_array(next) || old_params.contains(&self.roots.root(next)));
        // A parameter that changes its size could keep a view of a buffer that is about to be reused.
        let has_fixed_buffers = self.inside_seg
            && !only_permutes
            && !old_params.iter().any(|&param| self.has_size_among(param, &old_params));
        for ((&param, &first), &next) in old_params.iter().zip(&old_init).zip(&body.results) {
            let first = self.value(first);
            carries.push(match first {
                Value::Array(_) if self.roots.descends(next, param) => Carry::InPlace,
                Value::Array(first) if has_fixed_buffers => {
                    let (element, shape) = (self.b.tables.element(param), first.shape.clone());
                    let buffers =
                        [self.fresh_copy(first), Layout::allocate(&mut self.b, element, shape)];
                    if let LoopForm::While(_) = form {
                        Carry::CopiedBack(buffers)
                    } else {
                        init.extend(buffers.iter().map(|layout| Atom::from(layout.buffer)));
                        let [current, spare] = [(); 2].map(|()| self.parts_for(param)[0]);
                        params.extend([current, spare]);
                        Carry::Swapped { current, spare }
                    }
                }
                first => {
                    init.extend(self.parts_of(first));
                    let parts = self.parts_for(param);
                    params.extend(&parts);
                    Carry::Parts(parts)
                }
            });
        }
        if let LoopForm::For { bound, .. } = &mut form {
            *bound = self.atom(*bound);
        }
        let body = self.nested(|planner| planner.trip(&old_params, &old_init, &carries, body));
        let last: Vec<Var> =
            params.iter().map(|&p| self.b.tables.var(self.b.tables.type_of(p))).collect();
        // An offset that every trip resets is known afterwards, which spares a copy or a test.
        let mut known = (last.iter().zip(&init).zip(&body.results))
            .map(|((&last, &first), &next)| if first == next { first } else { last.into() })
            .collect::<Vec<Atom>>()
            .into_iter();
        self.b.push(last, Op::Loop(Box::new(Loop { params, init, form, body })), Vec::new());
        for ((&result, &first), carry) in results.iter().zip(&old_init).zip(carries) {
            let mut take = |count| known.by_ref().take(count).collect::<Vec<Atom>>();
            match carry {
                Carry::InPlace => self.define(result, self.value(first)),
                Carry::Parts(parts) => self.define_from_parts(result, &take(parts.len())),
                Carry::CopiedBack([current, _]) => self.define(result, Value::Array(current)),
                Carry::Swapped { .. } => self.define_from_parts(result, &take(2)[..1]),
            }
        }
    }

    /// Plans a loop's body, and gives the next values of the planned parameters.
    fn trip(&mut self, params: &[Var], init: &[Atom], carries: &[Carry], body: Body) -> Vec<Atom> {
        let mut places = vec![None; params.len()];
        for (position, (&param, carry)) in params.iter().zip(carries).enumerate() {
            match *carry {
                Carry::InPlace => self.define(param, self.value(init[position])),
                Carry::Parts(ref parts) => self.define_from_parts(param, parts),
                Carry::CopiedBack([ref current, ref spare]) => {
                    self.define(param, Value::Array(current.clone()));
                    places[position] = Some(spare.clone());
                }
                Carry::Swapped { current, spare } => {
                    self.define_from_parts(param, &[current]);
                    places[position] =
                        Some(Layout { buffer: spare, ..self.arrays[&param].clone() });
                }
            }
        }
        let values = self.body(body, &places);
        let next = values.into_iter().zip(carries).flat_map(|(value, carry)| match *carry {
            Carry::InPlace | Carry::CopiedBack(_) => Vec::new(),
            Carry::Parts(_) => self.parts_of(value),
            Carry::Swapped { current, spare } => vec![spare.into(), current.into()],
        });
        let next = next.collect();
        for carry in carries {
            if let Carry::CopiedBack([current, spare]) = carry {
                self.put(&Value::Array(spare.clone()), current);
            }
        }
        next
    }

    pub(super) fn call(&mut self, results: &[Var], function: FunctionId, args: &[Atom]) {
        let args = args.iter().flat_map(|&arg| self.parts_of(self.value(arg))).collect();
        let parts: Vec<Vec<Var>> = results.iter().map(|&result| self.parts_for(result)).collect();
        self.b.push(parts.concat(), Op::Call(function, args), Vec::new());
        for (&result, parts) in results.iter().zip(parts) {
            self.define_from_parts(result, &parts);
        }
    }
}
