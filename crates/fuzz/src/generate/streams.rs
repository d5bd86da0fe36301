//! Rules for streams, which write through accumulators.

use super::operators::Operator;
use super::{Generator, Rule, Scope};
use crate::node::Node;
use crate::types::{I64, Type};

pub(super) const RULES: &[(usize, Rule)] = &[(3, stream)];

/// Each iteration makes up to three writes, near an index `i` that may be out of range.
fn stream(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (bins, row) = ty.as_array()?;
    let size = generator.size(scope, 3 * row.weight());
    let mut inner = scope.repeated(size.bound);
    let index = generator.bind(&mut inner, &I64);
    let children = [
        generator.expression(scope, ty),
        generator.expression(&inner, &I64),
        generator.expression(&inner, row),
    ];
    let Operator { function, neutral, commutes } = generator.operator(row);
    let (head, place) = match commutes && !generator.one_in(3) {
        true => (
            format!("hist_stream (copy $0) {function} {neutral}"),
            format!("choice % ({bins} + 2) - 1"),
        ),
        false => ("scatter_stream (copy $0)".to_string(), format!("3 * {index} - 1")),
    };
    let mut declarations = String::new();
    let writes = match generator.rng.u8(..10) {
        0..3 => "intrinsics.acc_write acc i new".to_string(),
        3..6 => "if choice % 3 == 0 then acc else intrinsics.acc_write acc i new".to_string(),
        6..9 => "loop acc for j < choice % 4 do intrinsics.acc_write acc (i + j) new".to_string(),
        _ => {
            let (name, acc) = (format!("{}_@", generator.fresh()), "*intrinsics.acc ([k]t)");
            declarations = format!(
                "def {name} [k] 't (acc: {acc}) (i: i64) (count: i64) (new: t) : {acc} =\n  \
                 if count == 0 then acc else intrinsics.acc_write ({name} acc (i + 1) (count - 1) new) i new"
            );
            format!("{name} acc i (choice % 4) new")
        }
    };
    let body = format!("let (choice, new) = ($1, $2) let i = {place} in {writes}");
    let text = format!(
        "intrinsics.{head} (\\(acc: *intrinsics.acc ({ty})) {index} -> {body}) (iota {size})"
    );
    Some(Node::new(ty, text, children).declaring(declarations))
}
