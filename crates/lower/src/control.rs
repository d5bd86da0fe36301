//! Branches, matches and loops.

use kenaz_base::PrimType;
use kenaz_ir::{self as ir, Atom, Body, Op, Stmt, Substitution, Var};
use kenaz_sema::typed::{Exp, Loop, LoopForm, Pattern};
use rustc_hash::FxHashMap;

use crate::shape::{Filling, Sizes};
use crate::value::{Extent, Shape, Tree, Value};
use crate::{Lowered, Lowerer, Stop, unless_diverged};

/// The results of an `If`: one for each pair of atoms that differ.
#[derive(Default)]
struct Join {
    vars: FxHashMap<[Atom; 2], Var>,
    results: Vec<Var>,
    returned: [Vec<Atom>; 2],
}

impl Join {
    fn merge(&mut self, pair: [Atom; 2], tables: &mut ir::Tables) -> Atom {
        if pair[0] == pair[1] {
            return pair[0];
        }
        if let Some(&var) = self.vars.get(&pair) {
            return var.into();
        }
        let [mut ty, other] = pair.map(|atom| tables.type_of(atom));
        for (size, &other) in ty.shape_mut().iter_mut().zip(other.shape()) {
            *size = self.merge([*size, other], tables);
        }
        let var = tables.var(ty);
        self.vars.insert(pair, var);
        self.results.push(var);
        self.returned.iter_mut().zip(pair).for_each(|(returned, atom)| returned.push(atom));
        var.into()
    }
}

/// The parameters of a loop, but for the condition of a `while`.
struct Carried {
    params: Vec<Var>,
    init: Vec<Atom>,
    /// The loop's value, made of `params`, and its shape where that does not change.
    current: Value,
    fixed: Shape,
}

impl<'a> Lowerer<'a> {
    pub fn branch(
        &mut self,
        condition: Atom,
        yes: impl FnOnce(&mut Self) -> Lowered<Value>,
        no: impl FnOnce(&mut Self) -> Lowered<Value>,
    ) -> Lowered<Value> {
        if let Some(known) = condition.as_const() {
            return if known.as_bool() { yes(self) } else { no(self) };
        }
        let (yes_stmts, yes) = self.nested(yes);
        let (no_stmts, no) = self.nested(no);
        let mut stmts = [yes_stmts, no_stmts];
        let (yes, no) = match (unless_diverged(yes)?, unless_diverged(no)?) {
            (Some(yes), Some(no)) => (yes, no),
            (Some(yes), None) => (yes.clone(), self.stand_in(&yes, &mut stmts[1])),
            (None, Some(no)) => (self.stand_in(&no, &mut stmts[0]), no),
            (None, None) => {
                self.push_if(condition, stmts, Join::default());
                return Err(Stop::Diverges);
            }
        };
        let (mut join, mut leaves) = (Join::default(), Vec::new());
        for (yes, no) in yes.leaves().into_iter().zip(no.leaves()) {
            self.same_accumulator(yes, no)?;
            leaves.push(join.merge([yes, no], self.b.tables));
        }
        self.push_if(condition, stmts, join);
        Ok(yes.with_leaves(leaves))
    }

    fn push_if(&mut self, condition: Atom, [yes, no]: [Vec<Stmt>; 2], join: Join) {
        let [yes_results, no_results] = join.returned;
        let yes = Box::new(Body { stmts: yes, results: yes_results });
        let no = Box::new(Body { stmts: no, results: no_results });
        self.b.push(join.results, Op::If(condition, yes, no), Vec::new());
    }

    /// Something of the value's type, made at the end of `stmts`, which never get that far.
    fn stand_in(&mut self, value: &Value, stmts: &mut Vec<Stmt>) -> Value {
        let (more, value) = self.nested(|this| {
            value.map(|&leaf| match this.b.tables.type_of(leaf) {
                ir::Type::Accumulator => leaf,
                ty => {
                    let empty = Extent::Data(ty.element(), vec![None; ty.rank()]);
                    this.blank_leaf(&empty, Filling::Unspecified)
                }
            })
        });
        stmts.extend(more);
        value
    }

    pub fn cases(&mut self, value: &Value, cases: &'a [(Pattern, Exp)]) -> Lowered<Value> {
        let ((pattern, body), rest) = cases.split_first().expect("a match has a case");
        let matches = if rest.is_empty() { true.into() } else { self.matches(pattern, value) };
        let take = |this: &mut Self| {
            this.bind(pattern, value);
            this.exp(body)
        };
        self.branch(matches, take, |this| this.cases(value, rest))
    }

    pub fn repeat(&mut self, repeat: &'a Loop) -> Lowered<Value> {
        let init = self.exp(&repeat.init)?;
        let source = match &repeat.form {
            LoopForm::For { bound: exp, .. } | LoopForm::ForIn { array: exp, .. } => {
                self.exp(exp)?
            }
            LoopForm::While(condition) => self.test(&repeat.pattern, &init, condition)?,
        };
        let shape = self.shape(&repeat.ty, Sizes::None)?;
        let mut carried = self.carry(&init, &shape);
        let form = self.loop_form(&repeat.form, &source, &mut carried);
        let (stmts, results) = self.nested(|this| {
            this.b.attributes.unroll = false;
            this.iteration(repeat, &carried, form, &source)
        });
        let Carried { params, init, current, .. } = carried;
        let body =
            Body { stmts, results: unless_diverged(results)?.unwrap_or_else(|| init.clone()) };
        let mut outside = Substitution::default();
        let results = params.iter().map(|&param| outside.rebind(param, self.b.tables)).collect();
        self.b.push(results, Op::Loop(Box::new(ir::Loop { params, init, form, body })), Vec::new());
        Ok(current.map(|&leaf| outside.atom(leaf)))
    }

    fn test(&mut self, pattern: &Pattern, value: &Value, condition: &'a Exp) -> Lowered<Value> {
        let mark = self.frame.mark();
        self.bind(pattern, value);
        let holds = self.exp(condition);
        self.frame.roll_back(mark);
        holds
    }

    /// Each size that `shape` leaves unknown is a parameter, just before its array.
    fn carry(&mut self, init: &Value, shape: &Shape) -> Carried {
        let (mut params, mut args, mut fixed) = (Vec::new(), Vec::new(), Vec::new());
        let mut extents = shape.leaves().into_iter();
        let current = init.map(|&leaf| {
            let extent = extents.next().expect("the initial value has the loop's type");
            let mut ty = self.b.tables.type_of(leaf);
            let mut sizes = ty.shape().iter();
            fixed.push(extent.map_sizes(|known| sizes.next().copied().filter(|_| known.is_some())));
            if ty == ir::Type::Accumulator {
                return leaf;
            }
            let mut carry = |ty: ir::Type, arg: Atom| {
                params.push(self.b.tables.var(ty));
                args.push(arg);
                Atom::from(params[params.len() - 1])
            };
            for (size, known) in ty.shape_mut().iter_mut().zip(extent.sizes()) {
                if known.is_none() {
                    *size = carry(ir::Type::SIZE, *size);
                }
            }
            carry(ty, leaf)
        });
        let mut fixed = fixed.into_iter();
        let fixed = shape.map(|_| fixed.next().expect("an extent for each leaf"));
        Carried { params, init: args, current, fixed }
    }

    fn loop_form(
        &mut self,
        form: &LoopForm,
        source: &Value,
        carried: &mut Carried,
    ) -> ir::LoopForm {
        let bound = match form {
            LoopForm::For { .. } => source.atom(),
            LoopForm::ForIn { .. } => self.size(source, 0),
            LoopForm::While(_) => {
                let flag = self.b.tables.var(ir::Type::Scalar(PrimType::Bool));
                carried.params.push(flag);
                carried.init.push(source.atom());
                return ir::LoopForm::While(flag);
            }
        };
        ir::LoopForm::For { counter: self.b.tables.var(self.b.tables.type_of(bound)), bound }
    }

    /// Evaluates the body, and gives the next values of the parameters.
    fn iteration(
        &mut self,
        repeat: &'a Loop,
        carried: &Carried,
        form: ir::LoopForm,
        source: &Value,
    ) -> Lowered<Vec<Atom>> {
        self.bind(&repeat.pattern, &carried.current);
        match (&repeat.form, form) {
            (LoopForm::For { counter: var, .. }, ir::LoopForm::For { counter, .. }) => {
                self.frame.bind(*var, Tree::Leaf(counter.into()));
            }
            (LoopForm::ForIn { element, .. }, ir::LoopForm::For { counter, .. }) => {
                let row = self.row(source, counter.into());
                self.bind(element, &row);
            }
            _ => {}
        }
        let next = self.exp(&repeat.body)?;
        let next = self.resize(&next, &carried.fixed);
        let mut results = Vec::new();
        let before = carried.current.leaves().into_iter().zip(carried.fixed.leaves());
        for (leaf, (current, extent)) in next.leaves().into_iter().zip(before) {
            self.same_accumulator(leaf, current)?;
            let sizes = self.b.tables.shape(leaf).iter().zip(extent.sizes());
            results.extend(sizes.filter(|(_, fixed)| fixed.is_none()).map(|(&size, _)| size));
            results.extend((!self.is_accumulator(leaf)).then_some(leaf));
        }
        if let LoopForm::While(condition) = &repeat.form {
            results.push(self.test(&repeat.pattern, &next, condition)?.atom());
        }
        Ok(results)
    }
}
