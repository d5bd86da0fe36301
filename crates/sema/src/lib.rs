//! Checks modules, types, sizes and consumption.
