//! Lifts branches, which split a batch, and loops, which keep the iterations that still run.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Body, Lambda, Loop, LoopForm, Op, Stmt, Type, Var};

use super::batch::Batch;
use super::lifter::Lifter;
use super::roles::LIGHT;
use super::transfer::{Parts, needs};
use crate::array_folds::fold_scalars;
use crate::concat::{place, reserve};
use crate::edit::{atoms, blank, on_sizes};
use crate::inspect::{is_array, size_of};

struct Split {
    /// The iterations for which the condition holds, and the others.
    sides: [Batch; 2],
    /// An iteration's index on its own side.
    place: Atom,
}

impl Lifter<'_> {
    fn split(&mut self, batch: &mut Batch, condition: Atom) -> Split {
        let (size, index) = (batch.size, Atom::from(batch.index));
        let taken = self.derive(batch, |b| b.convert(condition, PrimType::I64));
        let (flags, sum) =
            (self.compute(batch, &[taken]), on_sizes(&mut self.b, |b, x, y| b.add(x, y)));
        let scanned = fold_scalars(&mut self.b, &sum, &atoms(&flags), size, true);
        // The second side is listed from the end, so that one scan lists both.
        let (place, listed_at) = self.derive(batch, |b| {
            let count = b.index(scanned[1].array(), &[index]);
            let (first, second, last) = (b.sub(count, 1), b.sub(index, count), b.sub(size, 1));
            let from_end = b.sub(last, second);
            (b.select(condition, first, second), b.select(condition, first, from_end))
        });
        let room = self.b.bind(Type::SIZE.lift(&[size]), Op::Scratch);
        let list = self.scatter(batch, &[room], listed_at, &[index])[0];
        let (others, last) = (self.b.sub(size, scanned[0]), self.b.sub(size, 1));
        let first = self.subset(batch, scanned[0], list, None);
        Split { sides: [first, self.subset(batch, others, list, Some(last))], place }
    }

    /// The iterations that a list names, from its start or backwards from `last`.
    fn subset(&mut self, batch: &Batch, size: Atom, list: Var, last: Option<Atom>) -> Batch {
        let index = self.b.tables.var(Type::SIZE);
        let (link, ()) = self.aside(|Lifter { b, .. }| {
            let position = last.map_or(index.into(), |last| b.sub(last, index));
            b.push(vec![batch.index], Op::Index(list, vec![position]), Vec::new());
        });
        batch.within(size, index, link)
    }

    /// The results stay where each side has left them, and a read chooses between the sides.
    pub fn branch(&mut self, batch: &mut Batch, stmt: Stmt) {
        let recurses = self.functions.is_called_by(&stmt);
        let Stmt { op: Op::If(condition, yes, no), results, certs, .. } = stmt else {
            unreachable!("it is a branch")
        };
        let condition = self.guarded(batch, condition, &certs);
        let Split { sides: [first, second], place } = self.split(batch, condition);
        let mut sides = [(first, *yes, true), (second, *no, false)];
        // A side that ends a recursion goes first and copies its results, or they would keep the data
        // of every level in memory.
        let calls =
            |this: &Self, body: &Body| body.stmts.iter().any(|it| this.functions.is_called_by(it));
        sides.sort_by_key(|(_, body, _)| calls(self, body));
        let mut readers = sides.map(|(mut side, body, taken)| {
            let must_copy = recurses && !calls(self, &body);
            let values = self.body(&mut side, body, &[]);
            (self.readers(&mut side, &values, must_copy), taken)
        });
        readers.sort_by_key(|(_, taken)| !taken);
        let [(yes, _), (no, _)] = readers;
        for ((result, yes), no) in results.into_iter().zip(yes).zip(no) {
            let ty = Type::Scalar(self.b.tables.element(result));
            self.delay(batch, result, &certs, |b, indices| {
                let args = [&[place], indices].concat();
                let [yes, no] = [yes, no].map(|reader| b.body(|b| b.apply(&reader, &args)));
                b.bind(ty, Op::If(condition, yes.into(), no.into())).into()
            });
        }
    }

    /// Stores the values that are not cheap, or with `must_copy` all.
    fn readers(&mut self, side: &mut Batch, values: &[Atom], must_copy: bool) -> Vec<Lambda> {
        self.flush(side);
        let bound = [side.index];
        let mut dear: Vec<Var> = values.iter().filter_map(|value| value.as_var()).collect();
        dear.retain(|&var| {
            side.varies(var)
                && (must_copy
                    || !self.copied_whole.contains(&var)
                        && size_of(&self.reader(side, &bound, var.into()).body) > LIGHT)
        });
        let (arrays, scalars): (Vec<Var>, Vec<Var>) =
            dear.into_iter().partition(|&var| is_array(var, self.b.tables));
        let (packed, columns) =
            (self.pack_each(side, &arrays), self.compute(side, &atoms(&scalars)));
        let mut stored = Vec::new();
        for (&var, column) in scalars.iter().zip(columns) {
            stored.push((var, self.b.tables.var(self.b.tables.type_of(var))));
            self.load(side, stored[stored.len() - 1].1, column);
        }
        let copy_of = |stored: &[(Var, Var)], value: Atom| {
            stored
                .iter()
                .find(|(var, _)| value == (*var).into())
                .map_or(value, |&(_, copy)| copy.into())
        };
        for (&var, storage) in arrays.iter().zip(packed) {
            let mut ty = self.b.tables.type_of(var);
            ty.shape_mut().iter_mut().for_each(|size| *size = copy_of(&stored, *size));
            stored.push((var, self.b.tables.var(ty)));
            self.view(side, stored[stored.len() - 1].1, storage, &[]);
        }
        values.iter().map(|&value| self.reader(side, &bound, copy_of(&stored, value))).collect()
    }

    pub fn repetition(&mut self, batch: &mut Batch, repeat: Loop, results: &[Var], certs: &[Var]) {
        let parts = needs(&repeat.params, &repeat.body);
        let init: Vec<Atom> =
            repeat.init.iter().map(|&it| self.guarded(batch, it, certs)).collect();
        let sent = self.send(batch, &init, &parts);
        let state = match repeat.form {
            LoopForm::For { bound, .. } if !batch.varies(bound) => {
                let params = self.slots(&repeat.params, batch.size);
                self.host_loop(params.clone(), sent, repeat.form, |this| {
                    let trip = &mut batch.clone();
                    this.receive(trip, &repeat.params, &params, &parts);
                    let next = this.body(trip, repeat.body, certs);
                    this.send(trip, &next, &parts)
                })
            }
            _ => self.until_all_stop(batch, repeat, sent, &parts, certs),
        };
        self.receive(batch, results, &state, &parts);
    }

    /// A loop that also carries the open targets. Gives the last values of its parameters.
    fn host_loop(
        &mut self,
        mut params: Vec<Var>,
        mut init: Vec<Atom>,
        form: LoopForm,
        trip: impl FnOnce(&mut Self) -> Vec<Atom>,
    ) -> Vec<Var> {
        let own = params.len();
        for array in self.targets.iter_mut().flat_map(|target| &mut target.arrays) {
            init.push((*array).into());
            *array = self.b.tables.var(self.b.tables.type_of(*array));
            params.push(*array);
        }
        let (stmts, mut results) = self.aside(trip);
        results.extend(self.targets.iter().flat_map(|target| atoms(&target.arrays)));
        let mut last = crate::edit::fresh_like(&params, self.b.tables);
        let repeat = Loop { params, init, form, body: Body { stmts, results } };
        self.b.push(last.clone(), Op::Loop(Box::new(repeat)), Vec::new());
        let arrays = self.targets.iter_mut().flat_map(|target| &mut target.arrays);
        arrays.zip(last.split_off(own)).for_each(|(array, new)| *array = new);
        last
    }

    /// Each trip costs only as much as the iterations that take it. One that stops adds its state to
    /// the results' slots, whose flat data grows.
    fn until_all_stop(
        &mut self,
        batch: &mut Batch,
        repeat: Loop,
        sent: Vec<Atom>,
        parts: &[Parts],
        certs: &[Var],
    ) -> Vec<Var> {
        let counter = match repeat.form {
            LoopForm::For { counter, .. } => counter,
            LoopForm::While(_) => self.b.tables.var(Type::SIZE),
        };
        let ty = self.b.tables.element(counter);
        let [goes_on, count] =
            [PrimType::Bool, PrimType::I64].map(|ty| self.b.tables.var(Type::Scalar(ty)));
        let list = self.b.tables.var(Type::SIZE.lift(&[count.into()]));
        let state = self.slots(&repeat.params, count.into());
        let outputs = self.slots(&repeat.params, batch.size);
        let arrays = repeat.params.iter().filter(|&&param| is_array(param, self.b.tables)).count();
        let used: Vec<Var> = (0..arrays).map(|_| self.b.tables.var(Type::SIZE)).collect();
        let params = [&[goes_on, counter, count, list], &state[..], &used, &outputs].concat();

        let all = self.compute(batch, &[batch.index.into()])[0];
        let mut init = vec![
            self.b.lt(0, batch.size),
            blank(&mut self.b, Type::Scalar(ty)),
            batch.size,
            all.into(),
        ];
        init.extend(sent);
        for &var in used.iter().chain(&outputs) {
            let mut ty = self.b.tables.type_of(var);
            ty.shape_mut()
                .iter_mut()
                .filter(|size| **size != batch.size)
                .for_each(|size| *size = 0.into());
            init.push(blank(&mut self.b, ty));
        }
        let last = self.host_loop(params, init, LoopForm::While(goes_on), |this| {
            let active = &mut this.subset(batch, count.into(), list, None);
            this.receive(active, &repeat.params, &state, parts);
            let condition = match repeat.form {
                LoopForm::For { bound, .. } => this.derive(active, |b| b.lt(counter, bound)),
                LoopForm::While(flag) => flag.into(),
            };
            let condition = this.guarded(active, condition, certs);
            let [going, stopped] = &mut this.split(active, condition).sides;
            let finished = this.finish(stopped, batch.index, &repeat.params, &used, &outputs);
            let next = this.body(going, repeat.body, &[]);
            let sent = this.send(going, &next, parts);
            let list = this.compute(going, &[batch.index.into()])[0];
            let one = this.b.convert(1.into(), ty);
            let trips = this.b.prim(PrimOp::Add, ty, &[counter.into(), one]);
            [vec![this.b.lt(0, going.size), trips, going.size, list.into()], sent, finished]
                .concat()
        });
        last[last.len() - outputs.len()..].to_vec()
    }

    /// Gives the next values of `used` and `outputs`.
    fn finish(
        &mut self,
        stopped: &mut Batch,
        iteration: Var,
        params: &[Var],
        used: &[Var],
        outputs: &[Var],
    ) -> Vec<Atom> {
        let arrays: Vec<Var> =
            params.iter().copied().filter(|&it| is_array(it, self.b.tables)).collect();
        let mut pieces = self.pack_each(stopped, &arrays).into_iter().zip(used);
        let (mut now_used, mut next, mut columns, mut values) =
            (vec![], atoms(outputs), vec![], vec![]);
        let mut slot = 0;
        for &param in params {
            let mut value = param.into();
            if is_array(param, self.b.tables) {
                let (piece, &used) = pieces.next().expect("each array is packed");
                let needed = self.b.add(used, self.b.tables.shape(piece.flat)[0]);
                let grown = reserve(&mut self.b, &outputs[slot..slot + 2], used.into(), needed);
                next[slot] = grown[0].into();
                next[slot + 1] = place(&mut self.b, grown[1], used.into(), piece.flat.into());
                value = self.derive(stopped, |b| b.add(used, piece.start));
                now_used.push(needed);
                slot += 2;
            }
            columns.push(slot);
            values.push(value);
            slot += 1;
        }
        let old: Vec<Var> = columns.iter().map(|&slot| outputs[slot]).collect();
        let new = self.scatter(stopped, &old, iteration.into(), &values);
        columns.into_iter().zip(new).for_each(|(slot, array)| next[slot] = array.into());
        [now_used, next].concat()
    }
}
