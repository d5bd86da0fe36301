//! The `kenaz` command.

fn main() {}
