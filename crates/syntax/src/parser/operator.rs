//! Parses infix and prefix operators, by their precedence.

use kenaz_base::Span;

use super::{Parsed, Parser};
use crate::ast::{Exp, ExpKind, Ident, Literal, Path, RangeKind};
use crate::lexer::{Kind, starts_symbol};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Any,
    Range,
    Backticks,
    With,
    PipeRight,
    PipeLeft,
    Or,
    And,
    Comparison,
    Bitwise,
    Shift,
    Sum,
    Product,
    Power,
}

/// An operator binds like the longest built-in one that it starts with.
fn symbol_level(symbol: &str) -> Level {
    match symbol.trim_start_matches(|c| !starts_symbol(c)).as_bytes() {
        [b'|', b'>', ..] => Level::PipeRight,
        [b'<', b'|', ..] => Level::PipeLeft,
        [b'|', b'|', ..] => Level::Or,
        [b'&', b'&', ..] => Level::And,
        [b'<', b'<', ..] | [b'>', b'>', ..] => Level::Shift,
        [b'*', b'*', ..] => Level::Power,
        [b'&' | b'^' | b'|', ..] => Level::Bitwise,
        [b'+' | b'-', ..] => Level::Sum,
        [b'*' | b'/' | b'%', ..] => Level::Product,
        _ => Level::Comparison,
    }
}

impl Parser<'_> {
    pub(super) fn at_operator(&self) -> bool {
        self.at("`") || (self.peek().kind == Kind::Symbol && !self.at("!"))
    }

    /// A symbol, or a name in backticks.
    pub(super) fn operator(&mut self) -> Parsed<Path> {
        let token = self.advance();
        if token.text == "`" {
            let path = self.path()?;
            self.close(token, "`")?;
            return Ok(path);
        }
        let (qualifiers, symbol) = token.text.split_at(token.text.find(starts_symbol).unwrap_or(0));
        let mut start = token.span.start;
        let mut ident = |name: &str| {
            let span = Span { start, end: start + name.len() as u32, ..token.span };
            start = span.end + 1;
            Ident { name: name.into(), span }
        };
        let qualifiers = qualifiers.split_terminator('.').map(&mut ident).collect();
        Ok(Path { qualifiers, last: ident(symbol) })
    }

    /// The level of what comes next, if it can continue an expression.
    fn infix_level(&self) -> Option<Level> {
        let (level, length) = match self.peek().text {
            "with" => return Some(Level::With),
            ".." | "..." | "..<" | "..>" => return Some(Level::Range),
            "`" => {
                let dots = (1..).take_while(|n| self.ahead(2 * n).text == ".").count();
                (Level::Backticks, 3 + 2 * dots)
            }
            symbol if self.at_operator() => (symbol_level(symbol), 1),
            _ => return None,
        };
        // Before a parenthesis, the operator ends a section.
        (self.ahead(length).text != ")").then_some(level)
    }

    /// An expression whose operators all bind more tightly than `floor`.
    pub(super) fn infix(&mut self, floor: Level) -> Parsed<Exp> {
        self.nested(|parser| {
            let start = parser.peek().span;
            let mut left = parser.prefix()?;
            while let Some(level) = parser.infix_level().filter(|&level| level > floor) {
                parser.deepen()?;
                let kind = parser.continue_with(level, Box::new(left))?;
                left = Exp { kind, span: parser.since(start) };
            }
            Ok(left)
        })
    }

    fn continue_with(&mut self, level: Level, left: Box<Exp>) -> Parsed<ExpKind> {
        match level {
            Level::Range => self.range(left),
            Level::With => {
                self.advance();
                let steps = self.steps_from_first()?;
                self.expect("=")?;
                Ok(ExpKind::Update(left, steps, self.infix(Level::With)?.into()))
            }
            _ => {
                let operator = self.operator()?;
                let floor = if level == Level::PipeLeft { Level::PipeRight } else { level };
                Ok(ExpKind::Binary(operator, left, self.infix(floor)?.into()))
            }
        }
    }

    fn range(&mut self, start: Box<Exp>) -> Parsed<ExpKind> {
        let second = if self.eat("..") { Some(self.infix(Level::Range)?.into()) } else { None };
        let kind = match self.peek().text {
            "..." => RangeKind::Through,
            "..<" => RangeKind::UpTo,
            "..>" => RangeKind::DownTo,
            _ => {
                let error = self.unexpected("`...`, `..<` or `..>`");
                return Err(error.help("write `a...b` to include `b`, or `a..<b` not to").into());
            }
        };
        self.advance();
        Ok(ExpKind::Range { start, second, end: self.infix(Level::Range)?.into(), kind })
    }

    fn prefix(&mut self) -> Parsed<Exp> {
        if !self.at("-") && !self.at("!") {
            return self.operand();
        }
        let operator = self.advance();
        let operand = self.infix(Level::Power)?;
        let kind = match (operator.text, &operand.kind) {
            ("!", _) => ExpKind::Not(operand.into()),
            // One literal, so that the lowest integer is in range. `-0` may be a float's.
            (_, &ExpKind::Literal(Literal::Int(value @ 1.., ty))) => {
                ExpKind::Literal(Literal::Int(-value, ty))
            }
            (_, &ExpKind::Literal(Literal::Float(value, ty))) => {
                ExpKind::Literal(Literal::Float(-value, ty))
            }
            _ => ExpKind::Negate(operand.into()),
        };
        Ok(Exp { kind, span: self.since(operator.span) })
    }
}
