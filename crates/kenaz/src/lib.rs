//! A compiler for the data-parallel array language Futhark.
