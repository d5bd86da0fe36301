//! Checks modules, types, sizes and consumption, and gives the typed program.

pub mod typed;
