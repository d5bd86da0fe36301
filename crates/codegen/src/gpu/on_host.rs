//! Runs what cannot be a kernel as CPU code.

use kenaz_ir::{Stmt, Var};

use super::host::Host;
use crate::c::{Sequential, emit};

impl Host<'_> {
    /// Runs a statement with scalar results as CPU code, where each buffer's name means its copy.
    pub fn on_host_copies(&mut self, stmt: &Stmt) {
        self.cpu_functions.extend(self.device.calls.reached_from(std::slice::from_ref(stmt)));
        let mut buffers: Vec<Var> = stmt.free_vars(self.tables()).into_iter().collect();
        buffers.retain(|&var| self.tables().types[var].is_buffer());
        let (count, list) = (buffers.len(), buffers.iter().map(|buffer| format!("{buffer}, ")));
        self.declare(&stmt.results);
        self.out.open("");
        emit!(
            self,
            "kz_buffer buffers[] = {{{}{{0}}}}, copies[{count} + 1];",
            list.collect::<String>()
        );
        emit!(self, "if (kz_gpu_copy_out(thread, buffers, copies, {count})) return 1;");
        for &result in &stmt.results {
            emit!(self, "{} *{result}_place = &{result};", self.type_name(result));
        }
        self.out.open("");
        std::mem::swap(self.cpu.out(), &mut self.out);
        self.cpu.define(&buffers, &(0..count).map(|n| format!("copies[{n}]")).collect::<Vec<_>>());
        self.cpu.stmt(stmt);
        std::mem::swap(self.cpu.out(), &mut self.out);
        stmt.results.iter().for_each(|result| emit!(self, "*{result}_place = {result};"));
        self.out.close();
        emit!(self, "if (kz_gpu_copy_back(thread, buffers, copies, {count})) return 1;");
        self.out.close();
    }
}
