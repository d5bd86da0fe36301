//! Indented lines of C.

use std::fmt::{Arguments, Write};

#[derive(Default)]
pub struct Writer {
    text: String,
    depth: usize,
    names: usize,
}

/// Writes a formatted line to the writer that `code.out()` gives.
macro_rules! emit {
    ($code:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $code.out().line(format_args!("{line}"))
    }};
}

/// Writes a formatted line with an opening brace, and indents what follows.
macro_rules! emit_open {
    ($code:expr, $($format:tt)*) => {{
        let head = format!($($format)*);
        $code.out().open(&head)
    }};
}

pub(crate) use {emit, emit_open};

impl Writer {
    pub fn out(&mut self) -> &mut Writer {
        self
    }

    pub fn line(&mut self, line: Arguments) {
        // Capped, so that the text stays linear in the size of a deeply nested program.
        let indent = 2 * self.depth.min(20);
        writeln!(self.text, "{:indent$}{line}", "").expect("strings accept all text");
    }

    pub fn open(&mut self, head: &str) {
        self.line(format_args!("{head}{}{{", if head.is_empty() { "" } else { " " }));
        self.depth += 1;
    }

    pub fn otherwise(&mut self) {
        self.depth -= 1;
        self.open("} else");
    }

    pub fn close(&mut self) {
        self.close_with("");
    }

    pub fn close_with(&mut self, tail: &str) {
        self.depth -= 1;
        self.line(format_args!("}}{tail}"));
    }

    /// A name that this writer has not given before.
    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn append(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn finish(self) -> String {
        self.text
    }
}
