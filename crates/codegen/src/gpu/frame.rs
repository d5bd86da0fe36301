//! The macros through which a template knows the operation that it is pasted for.

use kenaz_ir::{Axis, Var};

use super::device::Device;
use super::kernel::Record;
use crate::c::{Sequential, emit, emit_open, text};

#[derive(Clone, Default)]
pub struct Frame {
    /// Of all its names.
    pub prefix: String,
    /// The type and name of each.
    pub parameters: Vec<(String, String)>,
    /// Declarations of the buffers behind the parameters that are pointers.
    pub buffers: String,
    /// Whether the threads of one block run the operation, and get its results.
    pub is_inner: bool,
}

impl Frame {
    /// For a call of one of its functions.
    pub fn arguments(&self) -> String {
        self.parameters.iter().map(|(_, name)| format!(", {name}")).collect()
    }

    pub fn has(&self, parameter: &str) -> bool {
        self.parameters.iter().any(|(_, name)| name == parameter)
    }
}

pub fn divisor_of(axis: Axis) -> String {
    format!("{}_divisor", axis.index)
}

impl Device<'_> {
    /// Gives the frame that it replaces.
    pub fn enter(&mut self, frame: Frame) -> Frame {
        let declared: String =
            frame.parameters.iter().map(|(ty, name)| format!(", {ty} {name}")).collect();
        emit!(self, "\n#undef KZ\n#define KZ(name) {}_##name", frame.prefix);
        self.redefine("KZ_PARAMETERS", declared);
        self.redefine("KZ_ARGUMENTS", frame.arguments());
        self.redefine("KZ_BUFFERS", &frame.buffers);
        std::mem::replace(&mut self.frame, frame)
    }

    pub fn redefine(&mut self, name: &str, value: impl std::fmt::Display) {
        emit!(self, "#undef {name}\n#define {name} {value}");
    }

    /// Sets the threads in a block, and gives that field of the operation's form.
    pub fn block_limit(&mut self, threads: usize) -> String {
        self.redefine("KZ_BLOCK_LIMIT", threads);
        self.redefine("KZ_THREADS", "KZ_BLOCK");
        self.redefine("KZ_HEAD", "KZ_KERNEL_HEAD");
        format!(".block = {threads}")
    }

    /// Prints one of the functions that a template calls.
    pub fn hook(&mut self, name: &str, parameters: &str, body: impl FnOnce(&mut Self)) {
        emit_open!(self, "KZ_INLINE int {name}(KZ_SCOPE{parameters})");
        emit!(self, "KZ_BUFFERS");
        body(self);
        emit!(self, "return 0;");
        self.out().close();
    }

    /// Defines the indices of the first axes of a space, from a position in their row-major order.
    pub fn bind_indices(&mut self, axes: &[Axis], position: &str) {
        let Some((&last, outer)) = axes.split_last() else { return };
        let (index, size, divisor) = (last.index, text::atom(last.size), divisor_of(last));
        if outer.is_empty() {
            return emit!(self, "kz_i64 {index} = {position};");
        }
        if self.frame.has(&divisor) {
            emit!(self, "kz_i64 {index}_outer = kz_divide({position}, {divisor});");
        } else {
            emit!(self, "kz_i64 {index}_outer = (kz_u64){position} / (kz_u64){size};");
        }
        emit!(self, "kz_i64 {index} = {position} - {index}_outer * {size};");
        self.bind_indices(outer, &format!("{index}_outer"));
    }

    pub fn assign(&mut self, places: &[String], values: &[String]) {
        places.iter().zip(values).for_each(|(place, value)| emit!(self, "{place} = {value};"));
    }

    /// Hands scalars to the host, or to the other threads of the block.
    pub fn leave_results(&mut self, record: &Record, values: &[String]) {
        let place = if self.frame.is_inner { "KZ_BLOCK_RESULT" } else { "KZ_RESULT" };
        self.assign(&record.words(place), values);
    }

    pub fn parameter(&self, var: Var) -> (String, String) {
        (self.type_name(var), var.to_string())
    }
}
