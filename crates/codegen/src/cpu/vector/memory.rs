//! Loads, stores and combining writes in vector code.

use kenaz_base::PrimType;
use kenaz_ir::{Atom, Memory, Stmt, Var};

use super::{Spread, Vectoriser, Vectors};
use crate::c::{Sequential, emit, text};

/// Where one vector's elements lie.
enum Access {
    Adjacent { at: String, mask: Option<String> },
    Strided { at: String, stride: String },
    Scattered { base: String, indices: String, may_be_adjacent: bool },
}

impl Vectoriser<'_, '_> {
    pub(super) fn memory(&mut self, stmt: &Stmt, memory: &Memory) {
        if self.walk(stmt) {
            return;
        }
        match *memory {
            Memory::Alloc(ref sizes) => {
                let (buffer, count) = (stmt.results[0], text::count(sizes));
                let bytes =
                    format!("{} * KZ_LANES * {}", self.copies, self.element(buffer).bytes());
                emit!(self, "kz_buffer {buffer} = kz_alloc(thread, {count}, {bytes});");
                emit!(self, "if (!{buffer}.block) return 1;");
            }
            Memory::Load(buffer, index) if !self.lanes.is_uniform(stmt.results[0]) => {
                let ty = self.element(buffer);
                let values =
                    self.each(|copy| self.load(ty, self.access(buffer, index, copy, false), copy));
                self.define(stmt.results[0], &values);
            }
            Memory::Store(buffer, index, value) => {
                for (copy, value) in self.vectors(value).iter().enumerate() {
                    self.store(
                        self.element(buffer),
                        self.access(buffer, index, copy, true),
                        value,
                        copy,
                    );
                }
            }
            _ => self.cpu.stmt(stmt),
        }
    }

    fn access(&self, buffer: Var, index: Atom, copy: usize, stores: bool) -> Access {
        let pointer = |index: &str| format!("&{}", self.cpu.element(buffer, index));
        if self.lanes.is_uniform(buffer) {
            self.shared_access(pointer, index, copy)
        } else if self.lanes.is_uniform(index) {
            let at =
                pointer(&format!("({} * {} + {copy}) * KZ_LANES", text::atom(index), self.copies));
            Access::Adjacent {
                at,
                mask: (stores && self.divergent).then(|| self.mask(copy).into()),
            }
        } else {
            self.private_access(buffer, &self.vectors(index)[copy], copy)
        }
    }

    fn shared_access(&self, pointer: impl Fn(&str) -> String, index: Atom, copy: usize) -> Access {
        match self.lanes.spread(index) {
            Spread::Linear(Some(1)) => Access::Adjacent {
                at: pointer(&self.first_lane(index, copy)),
                mask: self.mask.as_ref().map(|mask| mask[copy].clone()),
            },
            Spread::Linear(_) => Access::Strided {
                at: pointer(&self.first_lane(index, copy)),
                stride: self.stride(index),
            },
            _ => Access::Scattered {
                base: pointer("0"),
                indices: self.vectors(index).swap_remove(copy),
                may_be_adjacent: !self.lanes.is_loaded(index),
            },
        }
    }

    fn private_access(&self, buffer: Var, indices: &str, copy: usize) -> Access {
        let rows = format!("kzv_mul_i64({indices}, kzv_splat_i64({} * KZ_LANES))", self.copies);
        Access::Scattered {
            base: format!("&{}", self.cpu.element(buffer, "0")),
            indices: format!("kzv_add_i64({rows}, kzv_ramp_i64({copy} * KZ_LANES, 1))"),
            may_be_adjacent: false,
        }
    }

    fn load(&self, ty: PrimType, access: Access, copy: usize) -> String {
        let active = self.mask(copy);
        match access {
            Access::Adjacent { at, mask: None } => format!("kzv_load_{ty}({at})"),
            Access::Adjacent { at, mask: Some(mask) } => {
                format!("kzv_load_masked_{ty}({at}, {mask})")
            }
            Access::Strided { at, stride } => {
                format!("kzv_load_strided_{ty}({at}, {stride}, {active})")
            }
            Access::Scattered { base, indices, may_be_adjacent } => {
                let gather = format!("kzv_gather_{ty}({base}, {indices}, {active})");
                if !may_be_adjacent {
                    return gather;
                }
                let first = format!("kzv_lane_i64({indices}, 0)");
                let adjacent = format!("kzv_all(kzv_eq_i64({indices}, kzv_ramp_i64({first}, 1)))");
                format!("{adjacent} ? kzv_load_masked_{ty}({base} + {first}, {active}) : {gather}")
            }
        }
    }

    fn store(&mut self, ty: PrimType, access: Access, value: &str, copy: usize) {
        let active = self.mask(copy);
        let call = match access {
            Access::Adjacent { at, mask: None } => format!("store_{ty}({at}, {value})"),
            Access::Adjacent { at, mask: Some(mask) } => {
                format!("store_masked_{ty}({at}, {value}, {mask})")
            }
            Access::Strided { at, stride } => {
                format!("store_strided_{ty}({at}, {stride}, {value}, {active})")
            }
            Access::Scattered { base, indices, .. } => {
                let runs = if self.cpu.scatters_in_runs { "_runs" } else { "" };
                format!("scatter{runs}_{ty}({base}, {indices}, {value}, {active})")
            }
        };
        emit!(self, "kzv_{call};");
    }

    /// Lanes that may hit the same element take turns.
    pub(super) fn write(&mut self, stmt: &Stmt, handle: Var, index: Atom, values: &[Atom]) {
        let target = self.cpu.context.targets[&handle];
        let operator = &target.operator.as_ref().expect("only combining targets remain").lambda;
        let is_own = self.lanes.owns_target(handle);
        if !is_own && self.lanes.spread(index) != Spread::Linear(Some(1)) {
            return self.lane_by_lane(stmt);
        }
        let access = |this: &Self, array: usize, copy: usize| {
            if !is_own {
                let pointer =
                    |index: &str| format!("&{}", this.cpu.target_element(target, array, index));
                return this.shared_access(pointer, index, copy);
            }
            let (buffer, window) = (target.arrays[array], target.window());
            let [start, index] =
                [window.starts[array], index].map(|part| this.vectors(part).swap_remove(copy));
            let indices = format!("kzv_add_i64({start}, {index})");
            if this.lanes.is_uniform(buffer) {
                let base = format!("&{}", this.cpu.element(buffer, "0"));
                Access::Scattered { base, indices, may_be_adjacent: false }
            } else {
                this.private_access(buffer, &indices, copy)
            }
        };
        let bins: Vec<Vectors> = (values.iter().enumerate())
            .map(|(array, &value)| {
                let ty = self.element(value);
                let olds = self.each(|copy| self.load(ty, access(self, array, copy), copy));
                self.temporary("bin", ty, &olds)
            })
            .collect();
        self.apply(operator, &[bins.clone(), self.all_vectors(values)].concat(), &bins, false);
        for (array, (bin, &value)) in bins.iter().zip(values).enumerate() {
            for (copy, bin) in bin.iter().enumerate() {
                self.store(self.element(value), access(self, array, copy), bin, copy);
            }
        }
    }
}
