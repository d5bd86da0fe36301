//! Rules for reductions, scans and histograms, and the operators that they take.

use kenaz_base::PrimType;

use super::{FLOAT_LIMIT, Generator, Rule, Scope};
use crate::node::Node;
use crate::types::{I64, Type};

pub(super) const RULES: &[(usize, Rule)] = &[(8, reduce), (8, scan), (6, histogram)];

/// Both texts are atoms.
pub(super) struct Operator {
    pub function: String,
    pub neutral: String,
    pub commutes: bool,
}

impl Operator {
    fn new(function: impl Into<String>, neutral: impl Into<String>, commutes: bool) -> Operator {
        Operator { function: function.into(), neutral: neutral.into(), commutes }
    }
}

impl Generator {
    pub(super) fn operator(&mut self, ty: &Type) -> Operator {
        match ty {
            Type::Prim(prim) => self.scalar_operator(*prim),
            Type::Array(size, row) => {
                let Operator { function, neutral, commutes } = self.operator(row);
                Operator::new(
                    format!("(map2 {function})"),
                    format!("(replicate {size} {neutral})"),
                    commutes,
                )
            }
            Type::Pair(parts) | Type::Record(parts) => {
                let join = |first: &str, second: &str| match ty {
                    Type::Pair(_) => format!("({first}, {second})"),
                    _ => format!("{{a = {first}, b = {second}}}"),
                };
                let head = format!("\\({}: {ty}) ({}: {ty})", join("p", "q"), join("r", "s"));
                if parts[0] == parts[1] && parts[0].as_prim().is_some_and(PrimType::is_integer) {
                    // The composition of two linear functions.
                    let neutral = join(&format!("1{}", parts[0]), &parts[1].zero());
                    return Operator::new(
                        format!("({head} -> {})", join("p * r", "q * r + s")),
                        neutral,
                        false,
                    );
                }
                let [first, second] = parts.each_ref().map(|part| self.operator(part));
                let body =
                    join(&format!("{} p r", first.function), &format!("{} q s", second.function));
                let neutral = join(&first.neutral, &second.neutral);
                Operator::new(
                    format!("({head} -> {body})"),
                    neutral,
                    first.commutes && second.commutes,
                )
            }
            Type::Sum(_) => Operator::new(
                format!("(\\p (q: {ty}) -> match q case #none -> p case _ -> q)"),
                ty.zero(),
                false,
            ),
        }
    }

    fn scalar_operator(&mut self, ty: PrimType) -> Operator {
        let (highest, lowest) = (format!("{FLOAT_LIMIT}T"), format!("(-{FLOAT_LIMIT}T)"));
        let (function, neutral) = match ty {
            PrimType::Bool => self.pick(&[("(&&)", "true"), ("(||)", "false"), ("(!=)", "false")]),
            _ if self.one_in(6) => {
                let function = self.pick(&[
                    "(\\p q -> if q == 0 then p else q)",
                    "(\\p q -> if p == 0 then q else p)",
                ]);
                return Operator::new(function, format!("0{ty}"), false);
            }
            _ if ty.is_float() => self.pick(&[("T.min", highest.as_str()), ("T.max", &lowest)]),
            _ if self.one_in(2) => ("(+)", "0T"),
            _ => self.pick(&[
                ("(*)", "1T"),
                ("(^)", "0T"),
                ("(|)", "0T"),
                ("(&)", "(!0T)"),
                ("T.min", "T.highest"),
                ("T.max", "T.lowest"),
            ]),
        };
        Operator::new(function.replace('T', ty.name()), neutral.replace('T', ty.name()), true)
    }

    /// An operator, and a function to apply to what it gives. A sum of floats is exact unless they
    /// are halves, but must be made small again.
    fn operator_and_finish(&mut self, ty: &Type) -> (Operator, Option<String>) {
        if matches!(ty, Type::Prim(PrimType::F32 | PrimType::F64)) && !self.one_in(3) {
            return (Operator::new("(+)", ty.zero(), true), Some(format!("(% {FLOAT_LIMIT})")));
        }
        (self.operator(ty), None)
    }

    /// The array that an operator combines. Every element matters to a sum.
    fn operands(&mut self, scope: &Scope, operator: &Operator, ty: &Type) -> Node {
        if operator.function == "(+)" {
            self.demanded(scope, ty)
        } else {
            self.expression(scope, ty)
        }
    }
}

fn reduce(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let size = generator.size(scope, ty.weight());
    let (operator, finish) = generator.operator_and_finish(ty);
    let array = generator.operands(scope, &operator, &Type::array(&size, ty));
    let name = if operator.commutes && generator.one_in(2) { "reduce_comm" } else { "reduce" };
    let finish = finish.map_or(String::new(), |finish| format!(" |> {finish}"));
    Some(Node::new(
        ty,
        format!("{name} {} {} $0{finish}", operator.function, operator.neutral),
        [array],
    ))
}

fn scan(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (operator, finish) = generator.operator_and_finish(ty.as_array()?.1);
    let (name, array) = if generator.one_in(8) {
        ("exscan", generator.expression(scope, ty))
    } else {
        ("scan", generator.operands(scope, &operator, ty))
    };
    let finish = finish.map_or(String::new(), |finish| format!(" |> map {finish}"));
    Some(Node::new(
        ty,
        format!("{name} {} {} $0{finish}", operator.function, operator.neutral),
        [array],
    ))
}

fn histogram(generator: &mut Generator, scope: &Scope, ty: &Type) -> Option<Node> {
    let (bins, row) = ty.as_array()?;
    let (name, element, index) = match row.as_array() {
        Some((columns, element)) if generator.one_in(2) => (
            "reduce_by_index_2d",
            element,
            format!("(i % ({bins} + 1), i / 3 % ({columns} + 1) - 1)"),
        ),
        _ => ("reduce_by_index", row, format!("i % ({bins} + 2) - 1")),
    };
    let (Operator { function, neutral, commutes }, finish) = generator.operator_and_finish(element);
    if !commutes || (finish.is_some() && element != row) {
        return None;
    }
    let size = generator.size(scope, element.weight());
    let mut children =
        [&I64, element].map(|row| generator.expression(scope, &Type::array(&size, row))).to_vec();
    let head = if element == row && generator.one_in(2) {
        format!("hist {function} {neutral} {bins}")
    } else {
        children.push(generator.expression(scope, ty));
        format!("{name} (copy $2) {function} {neutral}")
    };
    let finish = finish.map_or(String::new(), |finish| format!(" |> map {finish}"));
    Some(Node::new(ty, format!("{head} (map (\\i -> {index}) $0) $1{finish}"), children))
}
