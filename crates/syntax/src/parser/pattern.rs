//! Parses patterns.

use super::{Parsed, Parser, numbered};
use crate::ast::{Ident, Literal, Pattern, PatternKind, TypeExp};
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        self.nested(|parser| parser.ascribed_pattern(Self::type_exp))
    }

    /// A pattern whose type, if it has one, stops before the `->` of its `case`.
    pub(super) fn case_pattern(&mut self) -> Parsed<Pattern> {
        self.ascribed_pattern(Self::type_term)
    }

    fn ascribed_pattern(&mut self, ty: fn(&mut Self) -> Parsed<TypeExp>) -> Parsed<Pattern> {
        while self.at("#[") {
            self.attribute()?;
        }
        let start = self.peek().span;
        let pattern = if self.peek().kind == Kind::Constructor {
            let kind = PatternKind::Constructor(self.constructor().name, self.atomic_patterns()?);
            Pattern { kind, span: self.since(start) }
        } else {
            self.atomic_pattern()?
        };
        self.ascription(pattern, ty)
    }

    fn ascription(
        &mut self,
        pattern: Pattern,
        ty: fn(&mut Self) -> Parsed<TypeExp>,
    ) -> Parsed<Pattern> {
        if !self.eat(":") {
            return Ok(pattern);
        }
        let start = pattern.span;
        let kind = PatternKind::Ascribed(pattern.into(), ty(self)?.into());
        Ok(Pattern { kind, span: self.since(start) })
    }

    pub(super) fn atomic_patterns(&mut self) -> Parsed<Vec<Pattern>> {
        let mut patterns = Vec::new();
        while matches!(self.peek().kind, Kind::Name | Kind::Constructor | Kind::Literal(_))
            || matches!(self.peek().text, "(" | "{" | "_" | "-")
        {
            self.limit_depth(patterns.len())?;
            patterns.push(self.atomic_pattern()?);
        }
        Ok(patterns)
    }

    pub(super) fn atomic_pattern(&mut self) -> Parsed<Pattern> {
        let first = self.peek();
        let kind = match first.kind {
            Kind::Name => PatternKind::Name(self.take_ident().name),
            Kind::Constructor => PatternKind::Constructor(self.constructor().name, Vec::new()),
            Kind::Literal(literal) => {
                self.advance();
                PatternKind::Literal(literal)
            }
            _ if self.at_operator_name() => PatternKind::Name(self.binding_name()?.name),
            _ if self.eat("_") => PatternKind::Wildcard,
            _ if self.eat("-") => PatternKind::Literal(self.negated_literal()?),
            _ if self.eat("{") => {
                PatternKind::Record(self.list(first, "}", Self::field_pattern)?)
            }
            _ if self.eat("(") => {
                let mut items = self.list(first, ")", Self::pattern)?;
                if items.len() == 1 {
                    return Ok(items.remove(0));
                }
                PatternKind::Record(numbered(items, |item| item.span))
            }
            _ => return Err(self.unexpected("a pattern").into()),
        };
        Ok(Pattern { kind, span: self.since(first.span) })
    }

    fn negated_literal(&mut self) -> Parsed<Literal> {
        let literal = match self.peek().kind {
            Kind::Literal(Literal::Int(value, ty)) => Literal::Int(-value, ty),
            Kind::Literal(Literal::Float(value, ty)) => Literal::Float(-value, ty),
            _ => return Err(self.unexpected("a number").into()),
        };
        self.advance();
        Ok(literal)
    }

    fn field_pattern(&mut self) -> Parsed<(Ident, Pattern)> {
        let name = self.field_name()?;
        if self.eat("=") {
            return Ok((name, self.pattern()?));
        }
        let pattern = Pattern { kind: PatternKind::Name(name.name.clone()), span: name.span };
        Ok((name, self.ascription(pattern, Self::type_exp)?))
    }
}
