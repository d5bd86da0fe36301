//! Rules for maps, views, updates, scatters, and arrays whose sizes are found at run time.

use super::leaves::{convert, digest};
use super::{Generator, Rule, Scope};
use crate::node::Node;
use crate::types::{BOOL, I64, Size, Type};

pub(super) const RULES: &[(usize, Rule)] = &[
    (24, map),
    (3, literal),
    (6, view),
    (5, matrix_view),
    (2, flat_slice),
    (4, index),
    (5, update),
    (4, scatter),
    (6, found_size),
];

fn map(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (size, row) = ty.as_array()?;
    let mut inner = scope.repeated(size.bound);
    let count = generator.pick(&[1, 1, 1, 2, 2, 3]);
    let (mut names, mut arrays, mut children) = (Vec::new(), String::new(), Vec::new());
    for hole in 0..count {
        let row = generator.row_type(scope, size);
        children.push(generator.expression(scope, &Type::array(size, &row)));
        names.push(generator.bind(&mut inner, &row));
        arrays += &format!(" ${hole}");
    }
    children.push(generator.demanded(&inner, row));
    let function = if count == 1 { "map".to_string() } else { format!("map{count}") };
    Some(Node::new(ty, format!("{function} (\\{} -> ${count}){arrays}", names.join(" ")), children))
}

fn literal(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (size, row) = ty.as_array()?;
    Some(match size.bound {
        0 if size.is_constant() => Node::leaf(ty, format!("[] : {ty}")),
        1..5 if size.is_constant() => {
            let holes: Vec<String> = (0..size.bound).map(|hole| format!("${hole}")).collect();
            let rows: Vec<Node> = holes.iter().map(|_| generator.demanded(scope, row)).collect();
            Node::new(ty, format!("[{}]", holes.join(", ")), rows)
        }
        _ if *row == I64 => Node::leaf(ty, format!("iota {size}")),
        _ => Node::new(ty, format!("replicate {size} $0"), [generator.expression(scope, row)]),
    })
}

fn view(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (size, row) = ty.as_array()?;
    if generator.one_in(4) && scope.affords(3 * ty.weight()) {
        let mut inner = scope.clone();
        let longer = generator.bind_size(&mut inner, 2 * size.bound + 1);
        let slice =
            generator.pick(&["1::2", "1:N + 1", "2 * N:0:-2", "N + 1:"]).replace('N', &size.name);
        let array = generator.expression(&inner, &Type::array(&longer, row));
        return Some(Node::new(
            ty,
            format!("let {longer} = 2i64 * {size} + 1 in $0[{slice}] :> {ty}"),
            [array],
        ));
    }
    let mut children = vec![generator.expression(scope, ty)];
    let text = match generator.rng.u8(..5) {
        0 => "reverse $0".to_string(),
        1 => generator.pick(&["copy $0", "manifest $0", "opaque $0"]).to_string(),
        2 => {
            children.push(generator.expression(scope, ty));
            format!("take ({size} / 3) $0 ++ drop ({size} / 3) $1 :> {ty}")
        }
        _ => {
            children.push(generator.expression(scope, &I64));
            "rotate ($1 %% 100) $0".to_string()
        }
    };
    Some(Node::new(ty, text, children))
}

fn matrix_view(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (rows, row) = ty.as_array()?;
    let (columns, element) = row.as_array()?;
    if generator.one_in(3) {
        let mut inner = scope.clone();
        let size = generator.bind_size(&mut inner, rows.bound * columns.bound);
        let flat = generator.expression(&inner, &Type::array(&size, element));
        let product = format!("{} * {columns}", rows.value());
        return Some(Node::new(
            ty,
            format!("let {size} = {product} in unflatten ($0 :> [{product}]{element})"),
            [flat],
        ));
    }
    let transposed = Type::array(columns, &Type::array(rows, element));
    Some(Node::new(ty, "transpose $0", [generator.expression(scope, &transposed)]))
}

/// A matrix that is read from a flat array with strides, or an array into which one is written.
fn flat_slice(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (rows, row) = ty.as_array()?;
    let mut inner = scope.clone();
    if let Some((columns, element)) = row.as_array()
        && scope.affords(2 * ty.weight())
    {
        let size = generator.bind_size(&mut inner, 2 * rows.bound * columns.bound + 1);
        let flat = generator.expression(&inner, &Type::array(&size, element));
        let view =
            generator.pick(&["1 R 1 C R", "0 R (2 * C) C 2", "(R * C) R (-C) C (-1)", "0 R 0 C 1"]);
        let view = view.replace('R', &rows.name).replace('C', &columns.name);
        let text = format!(
            "let {size} = 2i64 * {rows} * {columns} + 1 in intrinsics.flat_index_2d $0 {view} :> {ty}"
        );
        return Some(Node::new(ty, text, [flat]));
    }
    let thirds = generator.bind_size(&mut inner, rows.bound / 3);
    let part = Type::array(&thirds, &Type::array(&Size::constant(2), row));
    let children = [generator.expression(scope, ty), generator.expression(&inner, &part)];
    let view = generator.pick(&["1 3 1", "0 1 T", "2 3 (-2)"]).replace('T', &thirds.name);
    let text = format!(
        "let {thirds} = {} / 3 in intrinsics.flat_update_2d (copy $0) {view} $1",
        rows.value()
    );
    Some(Node::new(ty, text, children))
}

/// An element, a row or a column.
fn index(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let size = generator.size(scope, ty.weight());
    let (array_type, prefix) = match ty.as_array() {
        Some((outer, row)) if generator.one_in(2) => {
            (Type::array(outer, &Type::array(&size, row)), ":, ")
        }
        _ => (Type::array(&size, ty), ""),
    };
    let children = [
        generator.expression(scope, &array_type),
        generator.expression(scope, &I64),
        generator.leaf(scope, ty),
    ];
    let array = generator.fresh();
    let text =
        format!("let {array} = $0 in if {size} > 0i64 then {array}[{prefix}$1 % {size}] else $2");
    Some(Node::new(ty, text, children))
}

/// Updates a fresh array in place: once, or in a loop whose steps read it.
fn update(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (size, row) = ty.as_array()?;
    let original = generator.expression(scope, ty);
    let steps = generator.one_in(2).then(|| generator.size(scope, row.weight()));
    let mut inner = scope.repeated(steps.as_ref().map_or(1, |steps| steps.bound));
    let array = generator.bind(&mut inner, ty);
    let head = match steps {
        Some(steps) => {
            let counter = generator.bind(&mut inner, &I64);
            format!("loop ({array}: *{ty}) = copy $0 for {counter} < {} do", steps.value())
        }
        None => format!("let {array} = copy $0 in"),
    };
    let whole = inner.affords(ty.weight());
    let (guard, target, part, value_type) = match (generator.rng.u8(..5), row.as_array()) {
        (0, _) if whole => (
            format!("{size} > 0i64"),
            format!("i % {size}:"),
            format!("[:{size} - i % {size}]"),
            ty.clone(),
        ),
        (1, Some((columns, element))) if whole => (
            format!("{columns} > 0i64"),
            format!(":, i % {columns}"),
            String::new(),
            Type::array(size, element),
        ),
        (2, Some((columns, element))) => {
            let guard = format!("{size} > 0i64 && {columns} > 0i64");
            (guard, format!("i % {size}, i / 2 % {columns}"), String::new(), element.clone())
        }
        _ => (format!("i >= 0 && i < {size}"), "i".to_string(), String::new(), row.clone()),
    };
    let children =
        [original, generator.expression(&inner, &I64), generator.expression(&inner, &value_type)];
    let write = format!("if {guard} then {array} with [{target}] = new{part} else {array}");
    Some(Node::new(ty, format!("{head} let (i, new) = ($1, copy $2) in {write}"), children))
}

fn scatter(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (_, row) = ty.as_array()?;
    let position = generator.pick(&["I", "I + 2", "2 * I - 3", "9 - I", "I ^ 5"]);
    let (function, element, position) = match row.as_array() {
        Some((_, element)) if generator.one_in(2) => {
            ("scatter_2d", element, format!("(({position}) / 3, ({position}) % 3)"))
        }
        _ => ("scatter", row, position.to_string()),
    };
    let skipped = if function == "scatter" { "-1" } else { "(0, -1)" };
    let size = generator.size(scope, element.weight());
    let (destination, values) = (
        generator.expression(scope, ty),
        generator.expression(scope, &Type::array(&size, element)),
    );
    let mut inner = scope.repeated(size.bound);
    let index = generator.bind(&mut inner, &I64);
    let indices = format!(
        "tabulate {size} (\\{index} -> if $2 then {skipped} else {})",
        position.replace('I', &index)
    );
    let children = [destination, values, generator.expression(&inner, &BOOL)];
    Some(Node::new(ty, format!("{function} (copy $0) ({indices}) $1"), children))
}

/// Binds an array whose size depends on values, and so differs between the rows of a map.
fn found_size(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let size = generator.size(scope, 4);
    let row = generator.row_type(&scope.repeated(4), &size);
    let array = generator.expression(scope, &Type::array(&size, &row));
    let (text, bound, operand) = resized(generator, scope, &size, &row);
    let mut inner = scope.clone();
    let found = generator.bind_size(&mut inner, bound);
    let found_type = Type::array(&found, &row);
    let name = generator.bind(&mut inner, &found_type);
    let body = match ty.as_prim() {
        Some(to) if generator.one_in(2) => Node::leaf(
            ty,
            convert(&format!("({})", digest(&name, &found_type, 0)), kenaz_base::PrimType::I64, to),
        ),
        _ => generator.demanded(&inner, ty),
    };
    Some(Node::new(
        ty,
        format!("let [{found}] ({name}: {found_type}) = {text} in $2"),
        [array, operand, body],
    ))
}

/// Text that makes an array of another length from `$0` and `$1`, its greatest length, and `$1`.
fn resized(
    generator: &mut Generator,
    scope: &Scope,
    size: &Size,
    row: &Type,
) -> (String, u64, Node) {
    let mut each = scope.repeated(size.bound);
    let element = generator.bind(&mut each, row);
    let (text, growth, operand_scope, operand) = match generator.rng.u8(..10) {
        0..3 => (format!("filter (\\{element} -> $1) $0"), 1, &each, BOOL),
        3 => (
            format!("(\\(x, y) -> reverse y ++ x) (partition (\\{element} -> $1) $0)"),
            1,
            &each,
            BOOL,
        ),
        4 => (
            format!(
                "(flatmap' (\\{element} -> let count = $1 % 4 in replicate count {element}) $0).3"
            ),
            3,
            &each,
            I64,
        ),
        5 => (format!("$0[$1 % ({size} + 1)::{}]", generator.rng.u8(1..4)), 1, scope, I64),
        6 => ("(\\xs c -> if c then xs ++ xs else xs[::2]) $0 $1".to_string(), 2, scope, BOOL),
        7 => ("loop xs = $0 for _i < $1 % 3 do xs[::-2] ++ xs".to_string(), 3, scope, I64),
        8 => ("flatten (transpose [$0, $1])".to_string(), 2, scope, Type::array(size, row)),
        _ => ("$0 ++ $1".to_string(), 2, scope, Type::array(size, row)),
    };
    (text, size.bound * growth + 1, generator.expression(operand_scope, &operand))
}
