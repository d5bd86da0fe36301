//! Lowers the typed tree to the IR.
