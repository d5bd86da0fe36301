//! Builds one combinator out of two.

use kenaz_ir::{
    Atom, Axis, Body, Fold, Lambda, Op, Operator, SegOp, Stmt, Substitution, Tables, Target, Var,
};

use crate::edit::{add_certs, read_from_row};

/// A combinator with each result beside what gives it.
struct Parts {
    axis: Axis,
    body: Vec<Stmt>,
    operators: Vec<Operator>,
    /// Each total, and the body's operand for it.
    folded: Vec<(Var, Atom)>,
    post: Option<Post>,
    /// Each mapped array, and its row.
    mapped: Vec<(Var, Atom)>,
    targets: Vec<Target>,
    written: Vec<Var>,
}

/// What follows a scan.
struct Post {
    scanned: Vec<Var>,
    /// Each further parameter, and the body's value for it.
    passed: Vec<(Var, Atom)>,
    stmts: Vec<Stmt>,
}

fn pairs(vars: &[Var], atoms: &[Atom]) -> Vec<(Var, Atom)> {
    vars.iter().copied().zip(atoms.iter().copied()).collect()
}

impl Parts {
    fn of(results: &[Var], op: Op) -> Parts {
        let Op::Seg(seg) = op else { unreachable!("only combinators merge") };
        let (totals, others) = results.split_at(seg.total_count());
        let (axis, mapped) = (seg.last_axis(), pairs(others, seg.mapped()));
        let (operators, post) = match seg.fold {
            Fold::Scan { operators, post } => {
                let (scanned, passed) = post.params.split_at(totals.len());
                let passed = pairs(passed, &seg.body.results[totals.len()..]);
                (
                    operators,
                    Some(Post { scanned: scanned.to_vec(), passed, stmts: post.body.stmts }),
                )
            }
            Fold::Reduce { operators, .. } => (operators, None),
            Fold::None | Fold::Concat(_) => (Vec::new(), None),
        };
        Parts {
            axis,
            folded: pairs(totals, &seg.body.results),
            body: seg.body.stmts,
            operators,
            post,
            written: others[mapped.len()..].to_vec(),
            mapped,
            targets: seg.targets,
        }
    }

    fn assemble(self) -> (Vec<Var>, Op) {
        let (mut results, mut returned): (Vec<Var>, Vec<Atom>) = self.folded.into_iter().unzip();
        let (arrays, rows): (Vec<Var>, Vec<Atom>) = self.mapped.into_iter().unzip();
        results.extend(arrays.into_iter().chain(self.written));
        let operators = self.operators;
        let fold = if let Some(Post { scanned: mut params, passed, stmts }) = self.post {
            params.extend(passed.iter().map(|&(param, _)| param));
            returned.extend(passed.iter().map(|&(_, value)| value));
            Fold::Scan { operators, post: Lambda { params, body: Body { stmts, results: rows } } }
        } else {
            returned.extend(rows);
            match operators.is_empty() {
                true => Fold::None,
                false => Fold::Reduce { operators, finish: Lambda::default() },
            }
        };
        let map = SegOp::map(
            self.axis.index,
            self.axis.size,
            Body { stmts: self.body, results: returned },
        );
        (results, Op::Seg(Box::new(SegOp { fold, targets: self.targets, ..map })))
    }
}

/// Makes reads of row `index` of the mapped arrays use the rows themselves.
pub(super) fn forward_rows(stmts: &mut Vec<Stmt>, index: Var, mapped: &[(Var, Atom)]) {
    let mut body = Body { stmts: std::mem::take(stmts), results: Vec::new() };
    body.walk_mut(&mut |stmt| {
        if let Op::Index(array, _) | Op::View(array, _) = stmt.op
            && let Some(&(_, row)) = mapped.iter().find(|(mapped, _)| *mapped == array)
        {
            read_from_row(&mut stmt.op, index, row);
        }
    });
    *stmts = body.stmts;
}

/// An operation that does, in each iteration, the work of `first` and then that of `second`.
pub(crate) fn merge(first: Stmt, mut second: Stmt, tables: &mut Tables) -> Stmt {
    let mut merged = Parts::of(&first.results, first.op);
    let index = merged.axis.index;
    if let Op::Seg(seg) = &second.op {
        Substitution::of(&[seg.last_axis().index], &[index.into()])
            .apply_to_stmt(&mut second, tables);
    }
    let mut next = Parts::of(&second.results, second.op);
    forward_rows(&mut next.body, index, &merged.mapped);
    match (&mut merged.post, next.post) {
        (None, None) => merged.body.append(&mut next.body),
        (Some(post), None) => post.stmts.append(&mut next.body),
        (None, Some(mut post)) => {
            merged.body.append(&mut next.body);
            for (_, row) in &mut merged.mapped {
                let param = tables.var(tables.type_of(*row));
                post.passed.push((param, std::mem::replace(row, param.into())));
            }
            forward_rows(&mut post.stmts, index, &merged.mapped);
            merged.post = Some(post);
        }
        (Some(post), Some(mut other)) => {
            merged.body.append(&mut next.body);
            post.scanned.append(&mut other.scanned);
            post.passed.append(&mut other.passed);
            post.stmts.append(&mut other.stmts);
        }
    }
    merged.operators.append(&mut next.operators);
    merged.folded.append(&mut next.folded);
    merged.mapped.append(&mut next.mapped);
    merged.targets.append(&mut next.targets);
    merged.written.append(&mut next.written);
    let (results, op) = merged.assemble();
    add_certs(&mut second.certs, &first.certs);
    Stmt { results, op, ..second }
}

/// A reduction that binds the scan's totals. The scan gets new ones, which nothing uses.
pub(super) fn separate_totals(scan: &mut Stmt, tables: &mut Tables) -> Stmt {
    let copy = Substitution::default().copy_stmt(scan, tables);
    let mut parts = Parts::of(&copy.results, copy.op);
    for ((unused, _), total) in parts.folded.iter_mut().zip(&mut scan.results) {
        std::mem::swap(unused, total);
    }
    let (mapped, targets, written) = Default::default();
    let (results, op) = Parts { post: None, mapped, targets, written, ..parts }.assemble();
    Stmt { results, op, ..copy }
}
