//! Prints an operation's body as vector code, over the header `vector.h`.
//!
//! A uniform value is a scalar, a linear one the scalar of its first lane, and a varying one a vector
//! for each copy. Whenever code runs, at least one lane is active, so scalar statements need no mask.

mod control;
mod fold;
mod memory;
mod tiles;

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Lambda, Op, Stmt, Var};
use rustc_hash::FxHashMap;

use super::Cpu;
use super::lanes::{Lanes, Spread};
use super::transposed::{self, Walk};
use crate::c::{Sequential, Writer, emit, emit_open, text};
pub use fold::run;

/// A C expression for each copy.
type Vectors = Vec<String>;

struct Vectoriser<'v, 'a> {
    cpu: &'v mut Cpu<'a>,
    lanes: &'v Lanes,
    copies: usize,
    /// The active lanes, unless all are.
    mask: Option<Vectors>,
    /// Whether an inactive lane may become active again, and so must keep its private memory.
    divergent: bool,
    /// Those of the loops around the present statement, with the names of their tiles.
    walks: FxHashMap<Var, (String, Walk)>,
}

impl Vectoriser<'_, '_> {
    fn out(&mut self) -> &mut Writer {
        &mut self.cpu.out
    }

    fn element(&self, atom: impl Into<Atom>) -> PrimType {
        self.cpu.tables.element(atom)
    }

    fn each(&self, expression: impl FnMut(usize) -> String) -> Vectors {
        (0..self.copies).map(expression).collect()
    }

    fn mask(&self, copy: usize) -> &str {
        self.mask.as_ref().map_or("kzv_splat_bool(1)", |mask| &mask[copy])
    }

    fn stride(&self, atom: Atom) -> String {
        match self.lanes.spread(atom) {
            Spread::Linear(Some(stride)) => text::atom(stride.into()),
            Spread::Linear(None) => format!("{}_stride", text::atom(atom)),
            _ => "0".to_string(),
        }
    }

    /// A uniform or linear value in the first lane of a copy.
    fn first_lane(&self, atom: Atom, copy: usize) -> String {
        let (base, stride) = (text::atom(atom), self.stride(atom));
        if copy == 0 {
            base
        } else {
            format!("kz_add_i64({base}, kz_mul_i64({copy} * KZ_LANES, {stride}))")
        }
    }

    fn vectors(&self, atom: impl Into<Atom>) -> Vectors {
        let atom = atom.into();
        self.each(|copy| match self.lanes.spread(atom) {
            Spread::Varying => format!("{}_{copy}", text::atom(atom)),
            Spread::Linear(_) => {
                format!("kzv_ramp_i64({}, {})", self.first_lane(atom, copy), self.stride(atom))
            }
            _ => format!("kzv_splat_{}({})", self.element(atom), text::atom(atom)),
        })
    }

    fn all_vectors(&self, atoms: &[Atom]) -> Vec<Vectors> {
        atoms.iter().map(|&atom| self.vectors(atom)).collect()
    }

    /// `value` in the form that `var` is held in.
    fn as_form_of(&self, var: Var, value: impl Into<Atom>) -> Vectors {
        match self.lanes.spread(var) {
            Spread::Varying => self.vectors(value),
            _ => vec![text::atom(value.into())],
        }
    }

    fn define(&mut self, var: Var, values: &[String]) {
        if self.lanes.spread(var) == Spread::Varying {
            for (copy, value) in values.iter().enumerate() {
                emit!(self, "kzv_{} {var}_{copy} = {value};", self.element(var));
            }
        } else {
            self.cpu.define(&[var], values);
        }
    }

    /// New C variables that hold these vectors.
    fn temporary(&mut self, stem: &str, ty: PrimType, values: &[String]) -> Vectors {
        let name = self.out().fresh(stem);
        let names = values.iter().enumerate().map(|(copy, value)| {
            emit!(self, "kzv_{ty} {name}_{copy} = {value};");
            format!("{name}_{copy}")
        });
        names.collect()
    }

    /// Changes only the active lanes.
    fn blend(&mut self, ty: PrimType, places: &[String], values: &[String]) {
        for (copy, (place, value)) in places.iter().zip(values).enumerate() {
            emit!(self, "{place} = kzv_select_{ty}({}, {value}, {place});", self.mask(copy));
        }
    }

    /// `places = lambda(args)`, in the active lanes alone if it is to `blend`.
    fn apply(&mut self, lambda: &Lambda, args: &[Vectors], places: &[Vectors], blend: bool) {
        self.out().open("");
        lambda.params.iter().zip(args).for_each(|(&param, arg)| self.define(param, arg));
        self.stmts(&lambda.body.stmts);
        for (place, &result) in places.iter().zip(&lambda.body.results) {
            let values = self.vectors(result);
            if blend {
                self.blend(self.element(result), place, &values);
            } else {
                self.cpu.assign(place, &values);
            }
        }
        self.out().close();
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        let groups = transposed::groups(stmts, self.lanes);
        let mut members = FxHashMap::default();
        for group in &groups {
            let first = &stmts[group.members[0].0];
            let tile = self.declare_tile(transposed::access(first).expect("an access").0);
            for (rank, &(position, _)) in group.members.iter().enumerate() {
                members.insert(position, (group, rank, tile.clone()));
            }
        }
        for (position, stmt) in stmts.iter().enumerate() {
            match members.get(&position) {
                Some((group, rank, tile)) => self.member(stmt, group, *rank, tile),
                None => self.stmt(stmt),
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.op {
            Op::Atom(value) => {
                self.define(stmt.results[0], &self.as_form_of(stmt.results[0], *value))
            }
            Op::Prim(op, ty, args) => self.primitive(stmt, *op, *ty, args),
            Op::Assert(assert)
                if self.lanes.is_uniform(assert.condition) && self.message_is_uniform(stmt) =>
            {
                self.cpu.stmt(stmt);
            }
            Op::Assert(assert) => {
                let holds = self.vectors(assert.condition);
                let failed =
                    self.narrowed(&self.each(|copy| format!("kzv_not_bool({})", holds[copy])));
                emit_open!(self, "if (__builtin_expect({}, 0))", any(&failed));
                self.under(failed, |this| this.lane_by_lane(stmt));
                self.out().close();
            }
            Op::If(condition, yes, no) => self.branch(&stmt.results, *condition, [yes, no]),
            Op::Loop(repeat) => self.repeat(&stmt.results, repeat),
            Op::Seg(seg) => self.nested(&stmt.results, seg),
            Op::Memory(memory) => self.memory(stmt, memory),
            Op::Write { handle, indices, values } => self.write(stmt, *handle, indices[0], values),
            _ => self.lane_by_lane(stmt),
        }
    }

    /// A uniform check under a mask may print values whose first lane is not active.
    fn message_is_uniform(&self, stmt: &Stmt) -> bool {
        let mut uniform = true;
        stmt.op.for_each_operand(|atom| uniform &= self.lanes.is_uniform(atom));
        uniform
    }

    fn primitive(&mut self, stmt: &Stmt, op: PrimOp, ty: PrimType, args: &[Atom]) {
        use PrimOp::*;
        let (result, first, last) = (stmt.results[0], args[0], args[args.len() - 1]);
        if self.lanes.spread(result) != Spread::Varying {
            self.cpu.stmt(stmt);
            if self.lanes.spread(result) == Spread::Linear(None) {
                let is_factor = |atom| {
                    op == Mul
                        && matches!(
                            self.lanes.spread(atom),
                            Spread::Uniform | Spread::Linear(Some(0))
                        )
                };
                let factor =
                    [last, first].iter().position(|&atom| is_factor(atom)).map(|at| 1 - at);
                let parts = args.iter().enumerate().map(|(position, &arg)| {
                    if factor == Some(position) { text::atom(arg) } else { self.stride(arg) }
                });
                emit!(
                    self,
                    "kz_i64 {result}_stride = {};",
                    text::prim(op, ty, &parts.collect::<Vec<_>>())
                );
            }
            return;
        }
        let (name, operands) = (op.name(), self.all_vectors(args));
        let values = self.each(|copy| match op {
            Shl | Shr | Lshr | Div | Mod | Quot | Rem
                if ty.is_integer() && self.lanes.is_uniform(last) =>
            {
                format!("kzv_{name}_by_{ty}({}, {})", operands[0][copy], text::atom(last))
            }
            Convert(to)
                if to.is_integer() && matches!(self.lanes.spread(first), Spread::Linear(_)) =>
            {
                format!("kzv_ramp_{to}({}, {})", self.first_lane(first, copy), self.stride(first))
            }
            _ => {
                let args: Vec<&str> =
                    operands.iter().map(|operand| operand[copy].as_str()).collect();
                format!("kzv_{name}_{ty}({})", args.join(", "))
            }
        });
        self.define(result, &values);
    }

    /// Runs a statement's scalar code for each active lane, in order.
    fn lane_by_lane(&mut self, stmt: &Stmt) {
        let mut inputs = stmt.free_vars(&self.cpu.tables);
        inputs.retain(|&var| !self.lanes.is_uniform(var));
        let spills = self.out().fresh("spill");
        for &var in inputs.iter().chain(&stmt.results) {
            let blank = if inputs.contains(&var) { "" } else { " = {0}" };
            emit!(
                self,
                "kz_{} {spills}_{var}[{} * KZ_LANES]{blank};",
                self.element(var),
                self.copies
            );
        }
        for &var in &inputs {
            for (copy, vector) in self.vectors(var).iter().enumerate() {
                emit!(
                    self,
                    "kzv_store_{}({spills}_{var} + {copy} * KZ_LANES, {vector});",
                    self.element(var)
                );
            }
        }
        if self.mask.is_some() {
            let bits = self.each(|copy| {
                format!("(uint64_t)kzv_bits({}) << {copy} * KZ_LANES", self.mask(copy))
            });
            emit_open!(self, "for (uint64_t bits = {}; bits; bits &= bits - 1)", bits.join(" | "));
            emit!(self, "int lane = __builtin_ctzll(bits);");
        } else {
            emit_open!(self, "for (int lane = 0; lane < {} * KZ_LANES; lane++)", self.copies);
        }
        inputs.iter().for_each(|&var| self.cpu.define(&[var], &[format!("{spills}_{var}[lane]")]));
        self.cpu.stmt(stmt);
        stmt.results.iter().for_each(|var| emit!(self, "{spills}_{var}[lane] = {var};"));
        self.out().close();
        for &var in &stmt.results {
            let ty = self.element(var);
            self.define(
                var,
                &self.each(|copy| format!("kzv_load_{ty}({spills}_{var} + {copy} * KZ_LANES)")),
            );
        }
    }

    /// The active lanes in which a condition holds.
    fn narrowed(&mut self, condition: &[String]) -> Vectors {
        let values = match &self.mask {
            Some(mask) => {
                self.each(|copy| format!("kzv_and_bool({}, {})", mask[copy], condition[copy]))
            }
            None => condition.to_vec(),
        };
        self.temporary("mask", PrimType::Bool, &values)
    }

    fn under(&mut self, mask: Vectors, print: impl FnOnce(&mut Self)) {
        let outer = (self.mask.replace(mask), std::mem::replace(&mut self.divergent, true));
        print(self);
        (self.mask, self.divergent) = outer;
    }
}

fn any(mask: &[String]) -> String {
    let union = mask.iter().cloned().reduce(|a, b| format!("kzv_or_bool({a}, {b})"));
    format!("kzv_any({})", union.expect("there is a copy"))
}
