//! Futhark values and their file formats.

mod binary;
mod compare;
mod literal;
mod picture;
mod reader;
mod value;

pub use compare::{TEST_TOLERANCE, mismatch};
pub use picture::encode_png;
pub use reader::{DataError, Reader, read_all};
pub use value::{Value, ValueType};
