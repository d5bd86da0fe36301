//! A statement with the facts that fusion asks about, and the rules for which pairs may merge.

use kenaz_ir::{Atom, Fold, Op, SegOp, Stmt, Tables, Var, VarSet};

use crate::aliases::{Aliases, Class};
use crate::inspect::{Effects, is_array, is_handle, repeats, size_of, uses_beyond_row};

/// The most statements in a merged operation. Merging copies nothing, but walks them all.
const MAX_MERGED: usize = 3000;
/// The most statements in the body of a scan that may also run in a separate reduction.
const MAX_RECOUNTED: usize = 80;

pub(super) struct Node {
    pub stmt: Stmt,
    pub free: VarSet,
    pub reads: Vec<Class>,
    pub overwrites: Vec<Class>,
    /// Whether it must keep its place: it prints, or it is a check that later code counts on.
    pub is_fixed: bool,
    /// Whether it has targets, or writes to those of an enclosing operation.
    pub writes: bool,
    /// Whether some of its writes may be combined with old values.
    may_combine: bool,
    /// How many merges of the current sweep made it.
    pub merges: usize,
    maps_arrays: bool,
    /// The size of the first combinator directly inside it.
    inner_size: Option<Atom>,
    statements: usize,
}

impl Node {
    pub fn new(stmt: Stmt, tables: &Tables, aliases: &Aliases, effects: &Effects) -> Node {
        let free = stmt.free_vars(tables);
        let arrays = free.iter().filter(|&&var| is_array(var, tables));
        let writes_outside = free.iter().any(|&var| is_handle(var, tables));
        let mut may_print = |stmt: &Stmt| effects.at(stmt) && !matches!(stmt.op, Op::Assert(_));
        let mut node = Node {
            reads: arrays.map(|&array| aliases.class(array)).collect(),
            overwrites: aliases.overwritten_by(&stmt),
            is_fixed: effects.at(&stmt) || stmt.any(&mut may_print),
            writes: writes_outside,
            may_combine: writes_outside,
            merges: 0,
            maps_arrays: false,
            inner_size: None,
            statements: stmt.op.bodies().into_iter().map(size_of).sum(),
            free,
            stmt,
        };
        if let Op::Seg(seg) = &node.stmt.op {
            node.writes |= !seg.targets.is_empty();
            node.may_combine |= seg.targets.iter().any(|target| target.operator.is_some());
            node.maps_arrays = seg.mapped().iter().any(|&row| is_array(row, tables));
            seg.body.walk(&mut |stmt| {
                if let Op::Seg(inner) = &stmt.op {
                    node.inner_size.get_or_insert(inner.last_axis().size);
                }
            });
        }
        node
    }

    fn seg(&self) -> &SegOp {
        let Op::Seg(seg) = &self.stmt.op else { unreachable!("only combinators have a size") };
        seg
    }

    /// The number of iterations, if it is a combinator that may merge.
    pub fn size(&self) -> Option<Atom> {
        match &self.stmt.op {
            Op::Seg(seg) if seg.space.len() == 1 && !self.is_fixed => Some(seg.last_axis().size),
            _ => None,
        }
    }

    pub fn is_scan(&self) -> bool {
        matches!(self.seg().fold, Fold::Scan { .. })
    }

    /// Whether it only maps scalars, each in a bounded number of steps.
    pub fn is_flat_map(&self) -> bool {
        let seg = self.seg();
        matches!(seg.fold, Fold::None)
            && !self.writes
            && !self.maps_arrays
            && !seg.body.any(&mut repeats)
    }

    pub fn mapped(&self) -> &[Var] {
        &self.stmt.results[self.seg().total_count()..][..self.seg().mapped().len()]
    }

    /// Whether `later` reads its mapped arrays, and each iteration only its own row of them.
    pub fn feeds(&self, later: &Node) -> bool {
        self.feeds_at(later, later.seg().last_axis().index)
    }

    /// Whether `later` reads its mapped arrays, and only their row `index`.
    pub fn feeds_at(&self, later: &Node, index: Var) -> bool {
        let mapped = self.mapped();
        mapped.iter().any(|array| later.free.contains(array))
            && !later.stmt.any(&mut |stmt| uses_beyond_row(stmt, mapped, index))
    }

    /// Whether one operation can do, in each iteration, its work and then that of `later`.
    pub fn can_precede(&self, later: &Node) -> bool {
        let levels = |node: &Node| {
            let attributes = node.stmt.attributes;
            (attributes.sequential, attributes.sequential_outer, attributes.sequential_inner)
        };
        let folds_agree = match (&self.seg().fold, &later.seg().fold) {
            (Fold::None, Fold::None) => true,
            (Fold::None | Fold::Reduce { .. }, Fold::None | Fold::Reduce { .. }) => {
                !self.writes && !later.writes
            }
            (Fold::None, Fold::Scan { .. }) => !self.writes && !self.maps_arrays,
            (Fold::Scan { .. }, Fold::None) => {
                !later.may_combine && !later.maps_arrays && later.inner_size.is_none()
            }
            _ => false,
        };
        folds_agree
            && levels(self) == levels(later)
            && self.statements + later.statements <= MAX_MERGED
    }

    /// Whether the two are independent, read one array, and are nests of one shape.
    pub fn can_run_beside(&self, later: &Node, tables: &Tables) -> bool {
        let folds_agree = match (self.is_scan(), later.is_scan()) {
            (true, true) => {
                self.stmt.attributes == later.stmt.attributes
                    && self.statements + later.statements <= MAX_MERGED
            }
            (false, true) => later.can_precede(self),
            _ => self.can_precede(later),
        };
        folds_agree
            && self.inner_size == later.inner_size
            && self.writes == later.writes
            && self.may_combine == later.may_combine
            && self.stmt.results.iter().all(|result| !later.free.contains(result))
            && self.free.iter().any(|&var| is_array(var, tables) && later.free.contains(&var))
    }

    /// Its results but the totals, if it is a scan whose totals a reduction can give, at little cost
    /// and to the same bit.
    pub fn results_if_recounted(&self, tables: &Tables) -> Option<&[Var]> {
        let (totals, others) = self.stmt.results.split_at(self.seg().total_count());
        let body = &self.seg().body;
        let exact = totals.iter().all(|&total| !tables.element(total).is_float());
        let cheap = size_of(body) <= MAX_RECOUNTED && !body.any(&mut repeats);
        (self.is_scan() && exact && cheap).then_some(others)
    }
}
