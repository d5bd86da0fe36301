//! Rules for integers whose computation can fail.

use super::{Generator, Rule, Scope};
use crate::node::Node;
use crate::types::{I64, Type};

pub(super) const RULES: &[(usize, Rule)] = &[(20, checked)];

fn checked(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    ty.as_prim().filter(|prim| prim.is_integer() && scope.demanded)?;
    let size = generator.size(scope, 1);
    let (array, rare) = (Type::array(&size, ty), generator.rng.u8(..70));
    let (text, first, second) = match generator.rng.u8(..7) {
        0 => (format!("assert ($1 != {rare}) $0"), ty, &I64),
        1 => (format!("$0 {} ($1 - {rare})", generator.pick(&["/", "%", "//", "%%"])), ty, ty),
        2 => ("$0[$1]".to_string(), &array, &I64),
        3 => (format!("$0[$1 % {size}]"), &array, &I64),
        4 => (format!("{ty}.sum $0[1:$1]"), &array, &I64),
        5 => (format!("{ty}.sum (copy $0 with [$1] = 1)"), &array, &I64),
        _ => (
            format!(
                "let wanted = {size} + i64.bool ($1 == {rare}) in {ty}.sum ($0 :> [wanted]{ty})"
            ),
            &array,
            &I64,
        ),
    };
    Some(Node::new(
        ty,
        text,
        [generator.expression(scope, first), generator.expression(scope, second)],
    ))
}
