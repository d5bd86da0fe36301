//! Arrays of an iteration that are not stored. Each read computes its element.

use kenaz_ir::{Atom, Body, Builder, Lambda, Op, Stmt, Substitution, Tables, Type, Var};
use rustc_hash::FxHashMap;

use super::batch::Batch;
use super::lifter::Lifter;
use super::ragged::{linear_index, unravel};
use crate::edit::{atoms, builder_at, guard, place_in_view, tabulate_nest};

/// For each such array, a function from its indices to its element.
#[derive(Default)]
pub struct Delayed(FxHashMap<Var, Lambda>);

impl Delayed {
    /// Replaces each read of a delayed array. A view of one is delayed too, and so is any reshaping,
    /// since a thread might have to copy the array for it.
    pub fn resolve(&mut self, stmts: Vec<Stmt>, tables: &mut Tables) -> Vec<Stmt> {
        let mut resolved = Vec::new();
        for mut stmt in stmts {
            let mut b = builder_at(&stmt, tables);
            match stmt.op {
                Op::Index(array, ref indices) if self.0.contains_key(&array) => {
                    let element = b.apply(&self.0[&array], indices)[0];
                    guard(&mut b.stmts, &stmt.certs);
                    b.push(stmt.results, Op::Atom(element), stmt.certs);
                }
                Op::Atom(Atom::Var(array)) | Op::View(array, _) if self.0.contains_key(&array) => {
                    self.rearrange(&mut b, array, &stmt);
                }
                Op::Reshape(array) => self.rearrange(&mut b, array, &stmt),
                _ => {
                    self.resolve_inside(&mut stmt, b.tables);
                    b.stmts.push(stmt);
                }
            }
            resolved.append(&mut b.stmts);
        }
        resolved
    }

    pub fn resolve_inside(&mut self, stmt: &mut Stmt, tables: &mut Tables) {
        for body in stmt.op.bodies_mut() {
            body.stmts = self.resolve(std::mem::take(&mut body.stmts), tables);
        }
    }

    fn rearrange(&mut self, b: &mut Builder, source: Var, stmt: &Stmt) {
        let result = stmt.results[0];
        let (shape, old_shape) = (b.tables.shape(result).to_vec(), b.tables.shape(source).to_vec());
        self.delay(b, result, &stmt.certs, |b, indices| {
            let indices = match &stmt.op {
                Op::View(_, view) => place_in_view(b, view, indices),
                Op::Reshape(_) => {
                    let position = linear_index(b, indices, &shape);
                    unravel(b, position, &old_shape)
                }
                _ => indices.to_vec(),
            };
            b.index(source, &indices).into()
        });
    }

    /// Also binds the array, for code that needs it whole. Otherwise that statement is dead.
    pub fn delay(
        &mut self,
        b: &mut Builder,
        array: Var,
        certs: &[Var],
        element: impl FnOnce(&mut Builder, &[Atom]) -> Atom,
    ) {
        let shape = b.tables.shape(array).to_vec();
        let params: Vec<Var> = shape.iter().map(|_| b.tables.var(Type::SIZE)).collect();
        let mut body = b.body(|b| {
            let element = element(b, &atoms(&params));
            vec![b.bind(b.tables.type_of(element), Op::Atom(element)).into()]
        });
        guard(&mut body.stmts, certs);
        body.stmts = self.resolve(body.stmts, b.tables);
        let reader = Lambda { params, body };
        let whole = tabulate_nest(b, &shape, &mut |b, indices| b.apply(&reader, indices));
        if let Some(last) = b.stmts.last_mut().filter(|_| !shape.is_empty()) {
            (last.results, last.certs) = (vec![array], certs.to_vec());
            self.0.insert(array, reader);
        } else {
            b.push(vec![array], Op::Atom(whole[0]), certs.to_vec());
        }
    }
}

impl Lifter<'_> {
    pub fn delay(
        &mut self,
        batch: &mut Batch,
        array: Var,
        certs: &[Var],
        element: impl FnOnce(&mut Builder, &[Atom]) -> Atom,
    ) {
        let (stmts, ()) = self.aside(|this| this.delayed.delay(&mut this.b, array, certs, element));
        batch.extend(stmts);
    }

    /// What the enclosing batch runs to get an element of a value of `inner`. It takes `bound`, which
    /// say which iteration is meant, and then the element's indices.
    pub fn reader(&mut self, inner: &Batch, bound: &[Var], value: Atom) -> Lambda {
        let rank = self.b.tables.shape(value).len();
        let indices: Vec<Var> = (0..rank).map(|_| self.b.tables.var(Type::SIZE)).collect();
        let Body { stmts, results } = self.b.body(|b| match rank {
            0 => vec![value],
            _ => vec![b.index(value.array(), &atoms(&indices)).into()],
        });
        let read = Body { stmts: self.delayed.resolve(stmts, self.b.tables), results };
        let body = inner.close_own(read, self.b.tables);
        let reader = Lambda { params: [bound, &indices].concat(), body };
        Substitution::default().copy_lambda(&reader, self.b.tables)
    }

    /// An array of arrays chooses its row at each read.
    pub fn literal(&mut self, batch: &mut Batch, rows: &[Atom], stmt: &Stmt) {
        self.delay(batch, stmt.results[0], &stmt.certs, |b, indices| read_row(b, rows, 0, indices));
    }
}

/// `rows` start at `first`.
fn read_row(b: &mut Builder, rows: &[Atom], first: usize, indices: &[Atom]) -> Atom {
    if let [row] = rows {
        return b.index(row.array(), &indices[1..]).into();
    }
    let (low, high) = rows.split_at(rows.len() / 2);
    let is_low = b.lt(indices[0], (first + low.len()) as i64);
    let yes = b.body(|b| vec![read_row(b, low, first, indices)]);
    let no = b.body(|b| vec![read_row(b, high, first + low.len(), indices)]);
    let ty = Type::Scalar(b.tables.element(rows[0]));
    b.bind(ty, Op::If(is_low, yes.into(), no.into())).into()
}
