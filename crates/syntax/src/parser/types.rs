//! Parses types and type parameters.

use super::{Parsed, Parser};
use crate::ast::{Exp, Ident, Lifting, TypeArg, TypeExp, TypeKind, TypeParam};
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn type_params(&mut self) -> Parsed<Vec<TypeParam>> {
        let mut params = Vec::new();
        loop {
            let lifting = match self.peek().text {
                "'" => Some(Lifting::Unlifted),
                "'~" => Some(Lifting::Sizes),
                "'^" => Some(Lifting::Functions),
                "[" => None,
                _ => return Ok(params),
            };
            let opener = self.advance();
            params.push(TypeParam { name: self.ident()?, lifting });
            if lifting.is_none() {
                self.close(opener, "]")?;
            }
        }
    }

    /// `[n][m]`
    pub(super) fn size_binders(&mut self) -> Parsed<Vec<Ident>> {
        let mut sizes = Vec::new();
        while self.at("[") {
            let opener = self.advance();
            sizes.push(self.ident()?);
            self.close(opener, "]")?;
        }
        Ok(sizes)
    }

    pub(super) fn type_exp(&mut self) -> Parsed<TypeExp> {
        self.nested(|parser| {
            let first = parser.peek();
            let kind = if parser.eat("?") {
                let sizes = parser.size_binders()?;
                parser.expect(".")?;
                TypeKind::Exists(sizes, parser.type_exp()?.into())
            } else if parser.at_named_parameter() {
                parser.advance();
                let name = parser.take_ident();
                parser.advance();
                let param = parser.type_exp()?;
                parser.close(first, ")")?;
                parser.expect("->")?;
                TypeKind::Arrow(Some(name), param.into(), parser.type_exp()?.into())
            } else {
                let term = parser.type_term()?;
                if !parser.eat("->") {
                    return Ok(term);
                }
                TypeKind::Arrow(None, term.into(), parser.type_exp()?.into())
            };
            Ok(TypeExp { kind, span: parser.since(first.span) })
        })
    }

    /// `(name:`
    pub(super) fn at_named_parameter(&self) -> bool {
        self.at("(") && self.ahead(1).kind == Kind::Name && self.ahead(2).text == ":"
    }

    /// A type with no arrow outside parentheses.
    pub(super) fn type_term(&mut self) -> Parsed<TypeExp> {
        let first = self.peek();
        let kind = match first.kind {
            Kind::Name => TypeKind::Named(self.path()?, self.type_args()?),
            Kind::Constructor => self.sum_type()?,
            _ if self.eat("*") => TypeKind::Unique(self.nested(Self::type_term)?.into()),
            _ if self.at("[") => {
                TypeKind::Array(self.size()?.map(Box::new), self.nested(Self::type_term)?.into())
            }
            _ => return self.type_atom(),
        };
        Ok(TypeExp { kind, span: self.since(first.span) })
    }

    fn size(&mut self) -> Parsed<Option<Exp>> {
        let opener = self.advance();
        let size = if self.at("]") { None } else { Some(self.expression()?) };
        self.close(opener, "]")?;
        Ok(size)
    }

    fn at_type_atom(&self) -> bool {
        self.peek().kind == Kind::Name || self.at("(") || self.at("{")
    }

    fn type_args(&mut self) -> Parsed<Vec<TypeArg>> {
        let mut args = Vec::new();
        loop {
            let start = self.peek().span;
            if self.at("[") {
                args.push(TypeArg::Size(self.size()?, self.since(start)));
            } else if self.at_type_atom() {
                args.push(TypeArg::Type(self.type_atom()?));
            } else {
                return Ok(args);
            }
        }
    }

    fn sum_type(&mut self) -> Parsed<TypeKind> {
        let mut constructors = Vec::new();
        loop {
            let name = self.constructor();
            let mut payload = Vec::new();
            while self.at_type_atom() || self.at("[") {
                let part = if self.at("[") { Self::type_term } else { Self::type_atom };
                payload.push(self.nested(part)?);
            }
            constructors.push((name, payload));
            if !(self.ahead(1).kind == Kind::Constructor && self.eat("|")) {
                return Ok(TypeKind::Sum(constructors));
            }
        }
    }

    fn type_atom(&mut self) -> Parsed<TypeExp> {
        let first = self.peek();
        let kind = if first.kind == Kind::Name {
            TypeKind::Named(self.path()?, Vec::new())
        } else if self.eat("{") {
            TypeKind::Record(self.list(first, "}", |parser| {
                let name = parser.field_name()?;
                parser.expect(":")?;
                Ok((name, parser.type_exp()?))
            })?)
        } else if self.eat("(") {
            let mut items = self.list(first, ")", Self::type_exp)?;
            if items.len() == 1 { items.remove(0).kind } else { TypeKind::Tuple(items) }
        } else {
            return Err(self.unexpected("a type").into());
        };
        Ok(TypeExp { kind, span: self.since(first.span) })
    }
}
