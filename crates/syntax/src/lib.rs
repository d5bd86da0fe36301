//! Turns the text of one Futhark file into a syntax tree.

pub mod ast;
mod lexer;
mod literal;
mod parser;

pub use parser::{parse, parse_expression};
