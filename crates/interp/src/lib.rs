//! Evaluates the typed tree.
