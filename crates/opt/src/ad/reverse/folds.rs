//! The reverse of reductions and scans, whose operands are stored arrays.
//!
//! Both are a chain `p[i] = p[i-1] ⊕ x[i]`. Once the adjoint of each `p[i]` is known, the links are
//! reversed independently, in a map.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{Atom, Body, Builder, Fold, Op, Operator, SegOp, Stmt, Substitution, Var};

use super::adjoints::Adjoint;
use super::{Sweep, Term, vjp};
use crate::ad::build::{
    addition, componentwise, fold, mirror, monoid, operator, read, when, zeros_like,
};
use crate::ad::functions::Context;
use crate::array_folds::read_all;
use crate::edit::{atoms, retain_flagged};

/// One operator of a fold.
pub(super) struct Chain<'a> {
    pub operator: &'a Operator,
    pub size: Atom,
    pub operands: &'a [Atom],
    /// Which components are active.
    pub active: Vec<bool>,
}

/// The arrays whose rows a body reads, in order, and does nothing else with.
pub(super) fn stored(body: &Body) -> Vec<Atom> {
    let array = |stmt: &Stmt| match stmt.op {
        Op::Index(array, _) | Op::View(array, _) => Some(array.into()),
        _ => None,
    };
    body.stmts.iter().filter_map(array).collect()
}

impl Sweep<'_, '_> {
    pub(super) fn reverse_fold(&mut self, stmt: &Stmt, seg: &SegOp) {
        let (operands, mut first) = (stored(&seg.body), 0);
        for operator in seg.fold.operators() {
            let own = first..first + operator.neutral.len();
            first = own.end;
            let left = &operator.lambda.params[..own.len()];
            let active: Vec<bool> = left.iter().map(|&param| self.is_active(param)).collect();
            if !active.contains(&true) {
                continue;
            }
            let totals = stmt.results[own.clone()].iter().map(|&total| self.take(total));
            let totals: Vec<Option<Atom>> = totals.collect();
            let size = seg.last_axis().size;
            let chain = Chain { operator, size, operands: &operands[own.clone()], active };
            match seg.fold {
                Fold::Scan { .. } => {
                    self.reverse_scan(&chain, &totals, &stmt.results[operands.len()..][own]);
                }
                _ => self.reverse_reduction(&chain, &totals),
            }
        }
    }

    fn reverse_reduction(&mut self, chain: &Chain, seeds: &[Option<Atom>]) {
        let Chain { operator, size, operands, .. } = *chain;
        let each = operands.iter().zip(&operator.neutral).zip(seeds);
        let each = each.filter_map(|((&array, &neutral), seed)| Some((array, neutral, (*seed)?)));
        match componentwise(operator) {
            Some(PrimOp::Add) => each.for_each(|(array, neutral, seed)| {
                let term = Term::each(self.b, &[size], |_, _| seed);
                self.add_term(array, term);
                self.add_dense(neutral, seed);
            }),
            Some(PrimOp::Mul) if can_divide(self.context, operator) => {
                each.for_each(|(array, _, seed)| self.reverse_product(array, size, seed));
            }
            _ => self.reverse_any_reduction(chain, seeds),
        }
    }

    fn reverse_product(&mut self, array: Atom, size: Atom, seed: Atom) {
        let operators = Product::operators(self.b, self.b.tables.element(array)).to_vec();
        let totals = fold(self.b, operators, size, false, |b, index| {
            let factor = read(b, array, &[index]);
            Product::of(b, factor).to_vec()
        });
        let product = Product { nonzero: totals[0], zeros: totals[1] };
        let term = Term::each(self.b, &[size], |b, index| {
            let factor = read(b, array, index);
            let others = product.without(b, factor);
            b.mul(seed, others)
        });
        self.add_term(array, term);
    }

    /// The total is `p[i] ⊕ rest[i]`, and the rests are a scan from the right.
    fn reverse_any_reduction(&mut self, chain: &Chain, seeds: &[Option<Atom>]) {
        let Chain { operator: own, size, operands, .. } = *chain;
        let forward = operator(self.b, own.neutral.clone(), false, |b, left, right| {
            b.apply(&own.lambda, &[left, right].concat())
        });
        let backward = operator(self.b, own.neutral.clone(), false, |b, left, right| {
            b.apply(&own.lambda, &[right, left].concat())
        });
        let prefixes = fold(self.b, vec![forward], size, true, |b, i| read_all(b, operands, &[i]));
        let suffixes = fold(self.b, vec![backward], size, true, |b, index| {
            let index = mirror(b, size, index);
            read_all(b, operands, &[index])
        });
        self.reverse_links(chain, &prefixes, seeds, |this, index| {
            let position = mirror(this.b, size, index);
            let rest = previous(this.b, own, &suffixes, position);
            let prefix = read_all(this.b, &prefixes, &[index]);
            chain.pull_left(this.b, this.context, &prefix, &rest, seeds)
        });
    }

    fn reverse_scan(&mut self, chain: &Chain, totals: &[Option<Atom>], scanned: &[Var]) {
        let size = chain.size;
        let mut seeds = Vec::new();
        for ((&array, total), _) in
            scanned.iter().zip(totals).zip(&chain.active).filter(|(_, a)| **a)
        {
            let mut adjoint = self.remove(array);
            let last = self.b.sub(size, 1);
            adjoint.terms.extend(total.map(|total| Term::element(&[last], total)));
            seeds.push(self.evaluate(array, adjoint).unwrap_or_else(|| zeros_like(self.b, array)));
        }
        let scanned = atoms(scanned);
        let adjoints = if componentwise(chain.operator) == Some(PrimOp::Add) {
            let sums = seeds.iter().map(|&seed| addition(self.b, self.b.tables.element(seed)));
            let sums = sums.collect();
            fold(self.b, sums, size, true, |b, index| {
                let index = mirror(b, size, index);
                read_all(b, &seeds, &[index])
            })
        } else {
            chain.solve_recurrence(self.b, self.context, &scanned, &seeds)
        };
        self.reverse_links(chain, &scanned, totals, |this, index| {
            let index = mirror(this.b, size, index);
            read_all(this.b, &adjoints, &[index])
        });
    }

    /// `adjoints` gives those of the active components of `p[i]`.
    fn reverse_links(
        &mut self,
        chain: &Chain,
        prefixes: &[Atom],
        totals: &[Option<Atom>],
        adjoints: impl FnOnce(&mut Self, Atom) -> Vec<Atom>,
    ) {
        let Chain { operator, size, operands, .. } = *chain;
        self.map_back(size, &[], |this, index| {
            let seeds = chain.spread(adjoints(this, index));
            let mut link = this.b.body(|b| {
                [previous(b, operator, prefixes, index), read_all(b, operands, &[index])].concat()
            });
            let sources = operator.neutral.iter().chain(operands);
            for (arg, &source) in link.results.iter().zip(sources) {
                if this.is_active(source) {
                    this.active.insert(arg.array());
                }
            }
            let renaming = Substitution::of(&operator.lambda.params, &link.results);
            let body = this.copy(&operator.lambda.body, renaming);
            link.stmts.extend(body.stmts);
            link.results = body.results;
            this.sweep(
                &link,
                seeds.into_iter().map(|dense| Adjoint { dense, terms: vec![] }).collect(),
            );
        });
        for (&neutral, seed) in operator.neutral.iter().zip(totals) {
            if let Some(seed) = seed.filter(|_| self.is_active(neutral)) {
                let (is_empty, zero) = (self.b.eq(size, 0), zeros_like(self.b, seed));
                let part = self.b.select(is_empty, seed, zero);
                self.add_dense(neutral, part);
            }
        }
    }
}

impl Chain<'_> {
    /// From a value for each active component, to one or none for each component.
    pub fn spread(&self, values: Vec<Atom>) -> Vec<Option<Atom>> {
        let mut values = values.into_iter();
        self.active.iter().map(|&active| if active { values.next() } else { None }).collect()
    }

    /// The adjoints of the active components of `left`, from those of `left ⊕ right`.
    pub fn pull_left(
        &self,
        b: &mut Builder,
        context: &mut Context,
        left: &[Atom],
        right: &[Atom],
        seeds: &[Option<Atom>],
    ) -> Vec<Atom> {
        let (args, wanted) =
            ([left, right].concat(), [&self.active[..], &vec![false; left.len()]].concat());
        let (_, mut adjoints) = vjp(b, context, &self.operator.lambda, &args, &wanted, seeds);
        retain_flagged(&mut adjoints, &wanted);
        adjoints
    }
}

/// The scanned value before this index.
fn previous(b: &mut Builder, operator: &Operator, scanned: &[Atom], index: Atom) -> Vec<Atom> {
    let (has_previous, before) = (b.lt(0, index), b.sub(index, 1));
    when(b, has_previous, |b| read_all(b, scanned, &[before]), |_| operator.neutral.clone())
}

/// Whether a product's derivative may be found by division. That is not exact for integers, and at
/// a factor of zero its own derivative is wrong.
pub(super) fn can_divide(context: &Context, product: &Operator) -> bool {
    let is_one =
        |ne: &Atom| ne.as_const().is_some_and(|c| c.ty().is_float() && c.as_float() == 1.0);
    context.is_last && product.neutral.iter().all(is_one)
}

/// A product, as that of the factors that are not zero and the number of those that are.
pub(super) struct Product {
    pub nonzero: Atom,
    pub zeros: Atom,
}

impl Product {
    pub fn operators(b: &mut Builder, ty: PrimType) -> [Operator; 2] {
        [monoid(b, PrimOp::Mul, Scalar::from_int(ty, 1)), addition(b, PrimType::I64)]
    }

    /// The two parts of one factor.
    pub fn of(b: &mut Builder, factor: Atom) -> [Atom; 2] {
        let [zero, one] = [0, 1].map(|value| Scalar::from_int(b.tables.element(factor), value));
        let is_zero = b.eq(factor, zero);
        [b.select(is_zero, one.into(), factor), b.convert(is_zero, PrimType::I64)]
    }

    /// The product of all factors but this one.
    pub fn without(&self, b: &mut Builder, factor: Atom) -> Atom {
        let [divisor, own_zeros] = Product::of(b, factor);
        let quotient = b.prim(PrimOp::Div, b.tables.element(factor), &[self.nonzero, divisor]);
        let (no_other_zeros, zero) = (b.eq(self.zeros, own_zeros), zeros_like(b, factor));
        b.select(no_other_zeros, quotient, zero)
    }
}
