//! Futhark values and their file formats.
