//! Futhark values and their text and binary formats.

mod binary;
mod compare;
mod literal;
mod reader;
mod value;

pub use compare::{TEST_TOLERANCE, index_of, mismatch, test_differences};
pub use reader::{DataError, Reader, read_all};
pub use value::{Value, ValueType, byte_count};
