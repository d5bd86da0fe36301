//! Checks how ambiguous text is grouped, and what is said of text that has no tokens.

use kenaz_base::Sources;
use kenaz_syntax::ast::{Dec, DecKind, Exp, ExpKind, Step};

fn parse(text: &str) -> (Vec<Dec>, Vec<String>) {
    let file = Sources::default().add("test.fut", text);
    let (decs, errors) = kenaz_syntax::parse(file, text);
    (decs, errors.into_iter().map(|error| error.message).collect())
}

/// An expression with parentheses around each of its compound parts.
fn show(exp: &Exp, text: &str) -> String {
    let show = |exp| show(exp, text);
    match &exp.kind {
        ExpKind::Binary(op, left, right) => {
            format!("({} {} {})", show(left), op.last.name, show(right))
        }
        ExpKind::Apply(function, args) => {
            format!("({} {})", show(function), args.iter().map(show).collect::<Vec<_>>().join(" "))
        }
        ExpKind::Negate(operand) => format!("(-{})", show(operand)),
        ExpKind::RightSection(op, right) => format!("(_ {} {})", op.last.name, show(right)),
        ExpKind::Access(whole, Step::Index(..)) => format!("({}[])", show(whole)),
        ExpKind::Access(whole, Step::Field(field)) => format!("({}.{})", show(whole), field.name),
        ExpKind::Update(whole, _, value) => format!("({} with {})", show(whole), show(value)),
        ExpKind::Range { start, end, .. } => format!("({} to {})", show(start), show(end)),
        _ => text[exp.span.start as usize..exp.span.end as usize].to_string(),
    }
}

fn grouped(exp: &str) -> String {
    let text = format!("def it = {exp}");
    match &parse(&text).0[..] {
        [Dec { kind: DecKind::Value { function, .. }, .. }] => show(&function.lambda.body, &text),
        _ => panic!("{exp} is not one expression"),
    }
}

#[test]
fn operators_bind_by_their_first_characters() {
    assert_eq!(grouped("a +^ b *! c >>= d"), "((a +^ (b *! c)) >>= d)");
    assert_eq!(grouped("a & b == c || d"), "(((a & b) == c) || d)");
    assert_eq!(grouped("a m.+ b m.* c"), "(a + (b * c))");
    assert_eq!(grouped("a + b `f` c |> g"), "((a + b) f (c |> g))");
    assert_eq!(grouped("f <| g <| a + b"), "(f <| (g <| (a + b)))");
    assert_eq!(grouped("0..<n - 1"), "(0 to (n - 1))");
    assert_eq!(grouped("a with [0] = b + c with [1] = d"), "((a with (b + c)) with d)");
}

#[test]
fn a_minus_negates_unless_it_has_a_left_operand() {
    assert_eq!(grouped("-f a ** b"), "((-(f a)) ** b)");
    assert_eq!(grouped("f -a"), "(f - a)");
    assert_eq!(grouped("f (-a) (+ a) (a -)"), "(f (-a) (_ + a) (a -))");
}

#[test]
fn a_space_tells_an_argument_from_an_index() {
    assert_eq!(grouped("f a[0] [0]"), "(f (a[]) [0])");
    assert_eq!(grouped("f p.0.1 0.1"), "(f ((p.0).1) 0.1)");
}

#[test]
fn parsing_goes_on_after_an_error() {
    let (decs, errors) = parse("def a = )\ndef b = 1\ndef = 2");
    assert_eq!(decs.len(), 1);
    assert_eq!(errors, ["expected an expression, found `)`", "expected a name, found `=`"]);
}

#[test]
fn bad_tokens_are_named() {
    let message = |text| parse(text).1.concat();
    assert_eq!(message("def a = $"), "unexpected character '$'");
    assert_eq!(message("def a = \"open\n\""), "this string is unclosed, or has a bad escape");
    assert_eq!(
        message("def a = 1.5i32"),
        "a number with a fraction or an exponent cannot have an integer type"
    );
}
