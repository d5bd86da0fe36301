//! Prints the host's choice between the versions of a nest.

use kenaz_ir::{Body, Level, Op, Stmt, Threshold, Var, Version};

use super::blocks::Layout;
use super::host::Host;
use crate::c::thresholds::usual_value;
use crate::c::{Sequential, emit, text};

impl Host<'_> {
    /// `later` holds the branch between the versions.
    pub fn compare(&mut self, taken: Var, threshold: &Threshold, later: &[Stmt]) {
        let Threshold { version, outer, inner, row } = *threshold;
        let for_blocks = version == Version::Blocks;
        let in_blocks = later.iter().find_map(|stmt| match &stmt.op {
            Op::If(condition, yes, no) if *condition == taken.into() => {
                Some(if for_blocks { yes } else { no })
            }
            _ => None,
        });
        if version == Version::Rows {
            self.flattened.insert(taken);
        }
        self.declare(&[taken]);
        self.out.open("");
        let bytes = in_blocks.and_then(|body| self.shared_bytes(body)).unwrap_or("0".to_string());
        let (name, usual) = (text::string(&self.thresholds[&taken].0), usual_value(version));
        let kind = format!("KZ_BY_{version:?}").to_uppercase();
        let sizes = text::atoms(&[outer, inner, row]).join(", ");
        emit!(self, "kz_threshold threshold = {{{name}, {kind}, {usual}, {sizes}, {bytes}}};");
        emit!(self, "{taken} = kz_gpu_choose(thread, &threshold);");
        self.out.close();
    }

    /// What the body's block-level kernel needs, if it has one.
    fn shared_bytes(&mut self, body: &Body) -> Option<String> {
        let (stmt, seg) = body.stmts.iter().find_map(|stmt| match &stmt.op {
            Op::Seg(seg) if seg.level == Level::Blocks => Some((stmt, seg)),
            _ => None,
        })?;
        let mut arrays = self.kernel_survey(stmt, seg).ok()?.arrays;
        // The body's own statements, which the other sizes may need, have not run yet.
        arrays.sizes.results = arrays.slots.iter().flatten().flat_map(|a| a.1.clone()).collect();
        crate::plan::remove_dead_code(&mut arrays.sizes);
        self.stmts(&arrays.sizes.stmts);
        let tables = self.tables();
        Some(Layout::of(seg, self.device.dialect, tables).shared_bytes(&arrays, tables))
    }
}
