//! The adjoints of a scan's prefixes. Each is an affine function of the next one, and such functions
//! compose, so they are a scan too.

use kenaz_base::Scalar;
use kenaz_ir::{Atom, Builder, Tables};

use super::folds::Chain;
use crate::ad::activity::analyse;
use crate::ad::build::{add, fold, mirror, operator, when};
use crate::ad::functions::Context;
use crate::array_folds::read_all;
use crate::edit::retain_flagged;

/// A row and a column.
type Entry = (usize, usize);

impl Chain<'_> {
    /// Last first. The scan's operands are a vector, and then the entries of a matrix.
    pub(super) fn solve_recurrence(
        &self,
        b: &mut Builder,
        context: &mut Context,
        prefixes: &[Atom],
        seeds: &[Atom],
    ) -> Vec<Atom> {
        let (count, ty) = (seeds.len(), b.tables.element(seeds[0]));
        let number = |is_one: bool| Atom::from(Scalar::from_int(ty, is_one.into()));
        let entries = self.entries(count, b.tables);
        let identity: Vec<Atom> =
            entries.iter().map(|(row, column)| number(row == column)).collect();
        let neutral = [vec![number(false); count], identity.clone()].concat();
        let compose = operator(b, neutral, false, |b, first, then| {
            let entry = |function: &[Atom], entry: Entry| {
                entries.iter().position(|&own| own == entry).map(|at| function[count + at])
            };
            let mut composed = Vec::new();
            for row in 0..count {
                let sum = dot(b, (0..count).map(|at| entry(then, (row, at)).zip(Some(first[at]))));
                composed.push(add(b, sum, then[row]));
            }
            for &(row, column) in &entries {
                let pair = |at| entry(then, (row, at)).zip(entry(first, (at, column)));
                composed.push(dot(b, (0..count).map(pair)));
            }
            composed
        });
        let mut solved = fold(b, vec![compose], self.size, true, |b, position| {
            let (index, has_next) = (mirror(b, self.size, position), b.lt(0, position));
            let jacobian = |b: &mut Builder| {
                let next = b.add(index, 1);
                let (left, right) =
                    (read_all(b, prefixes, &[index]), read_all(b, self.operands, &[next]));
                let column = |column: usize| {
                    let unit =
                        self.unit(column).into_iter().map(|is_one| is_one.then(|| number(true)));
                    self.pull_left(b, context, &left, &right, &unit.collect::<Vec<_>>())
                };
                let columns: Vec<Vec<Atom>> = (0..count).map(column).collect();
                entries.iter().map(|&(row, column)| columns[column][row]).collect()
            };
            [read_all(b, seeds, &[index]), when(b, has_next, jacobian, |_| identity)].concat()
        });
        solved.truncate(count);
        solved
    }

    /// Flags one of the active components.
    fn unit(&self, chosen: usize) -> Vec<bool> {
        let position = (0..self.active.len()).filter(|&at| self.active[at]).nth(chosen);
        (0..self.active.len()).map(|at| Some(at) == position).collect()
    }

    /// The entries that can be other than zero, in any product of the links' matrices.
    fn entries(&self, count: usize, tables: &Tables) -> Vec<Entry> {
        let lambda = &self.operator.lambda;
        let reaches = |column: usize| {
            let active = analyse(lambda, &self.active, &self.unit(column), tables);
            let mut rows: Vec<bool> =
                lambda.params.iter().map(|left| active.contains(left)).collect();
            retain_flagged(&mut rows, &self.active);
            rows[column] = true;
            rows
        };
        let mut columns: Vec<Vec<bool>> = (0..count).map(reaches).collect();
        let all = || (0..count).flat_map(|column| (0..count).map(move |row| (row, column)));
        for via in 0..count {
            all().for_each(|(row, column)| {
                columns[column][row] |= columns[column][via] && columns[via][row]
            });
        }
        all().filter(|&(row, column)| columns[column][row]).collect()
    }
}

/// The sum of the products of the pairs that exist.
fn dot(b: &mut Builder, pairs: impl Iterator<Item = Option<(Atom, Atom)>>) -> Atom {
    let products: Vec<Atom> = pairs.flatten().map(|(left, right)| b.mul(left, right)).collect();
    products.into_iter().reduce(|sum, product| add(b, sum, product)).expect("the diagonal is kept")
}
