//! Simplifies, fuses and parallelises the IR.
