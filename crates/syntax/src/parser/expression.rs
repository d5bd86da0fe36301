//! Parses the operands of operators: atoms, applications, and the forms that a keyword opens.

use kenaz_base::Diagnostic;

use super::operator::Level;
use super::{Parsed, Parser, numbered};
use crate::ast::{
    Binding, Exp, ExpKind, Ident, Index, Lambda, Loop, LoopForm, Pattern, PatternKind, Step,
};
use crate::lexer::{self, Kind, Token};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Exp> {
        let (start, depth) = (self.peek().span, self.depth);
        let mut exp = self.infix(Level::Any)?;
        while self.at(":") || self.at(":>") {
            self.deepen()?;
            let make = if self.advance().text == ":" { ExpKind::Ascribe } else { ExpKind::Coerce };
            let kind = make(exp.into(), self.type_exp()?.into());
            exp = Exp { kind, span: self.since(start) };
        }
        self.depth = depth;
        Ok(exp)
    }

    pub(super) fn operand(&mut self) -> Parsed<Exp> {
        let first = self.peek();
        let kind = match first.text {
            "if" => self.conditional(),
            "let" => self.bindings(),
            "loop" => self.loop_exp(),
            "match" => self.match_exp(),
            "\\" => self.lambda(),
            "assert" => self.assertion(),
            "#[" => self.attributed(),
            _ if first.kind == Kind::Constructor => self.construction(),
            _ => return self.application(),
        }?;
        Ok(Exp { kind, span: self.since(first.span) })
    }

    fn assertion(&mut self) -> Parsed<ExpKind> {
        self.advance();
        Ok(ExpKind::Assert(self.atom()?.into(), self.expression()?.into()))
    }

    fn attributed(&mut self) -> Parsed<ExpKind> {
        Ok(ExpKind::Attributed(self.attribute()?, self.expression()?.into()))
    }

    fn construction(&mut self) -> Parsed<ExpKind> {
        Ok(ExpKind::Construct(self.constructor().name, self.atoms()?))
    }

    fn conditional(&mut self) -> Parsed<ExpKind> {
        let keyword = self.advance();
        let condition = self.expression()?;
        self.close(keyword, "then")?;
        let then = self.expression()?;
        self.close(keyword, "else")?;
        Ok(ExpKind::If(condition.into(), then.into(), self.expression()?.into()))
    }

    fn bindings(&mut self) -> Parsed<ExpKind> {
        let mut bindings = Vec::new();
        loop {
            let (first, keyword) = (self.position, self.advance());
            bindings.push(self.binding()?);
            if !self.at("let") {
                self.close(keyword, "in").map_err(|error| match self.dedent_since(first) {
                    Some(body) => error.label(body, "perhaps it belongs before this").into(),
                    None => error,
                })?;
            }
            if !self.at("let") {
                return Ok(ExpKind::Let(bindings, self.expression()?.into()));
            }
        }
    }

    fn binding(&mut self) -> Parsed<Binding> {
        let is_name = self.peek().kind == Kind::Name;
        if is_name && self.at_update() {
            return self.update_binding();
        }
        let after_name = if is_name { 1 } else { 3 };
        if (is_name || self.at_operator_name()) && !matches!(self.ahead(after_name).text, "=" | ":")
        {
            return Ok(Binding::Function(self.function()?));
        }
        let sizes = self.size_binders()?;
        let pattern = self.pattern()?;
        self.expect("=")?;
        Ok(Binding::Value { sizes, pattern, value: self.expression()? })
    }

    /// Tells `let a[i] = …` from a function with a size parameter, `let f[n] x = …`.
    fn at_update(&self) -> bool {
        let mut next = 1;
        while self.ahead(next).text == "[" && self.ahead(next + 1).kind == Kind::Name {
            if self.ahead(next + 2).text != "]" {
                return true;
            }
            next += 3;
        }
        matches!(self.ahead(next).text, "." | "[") || (next > 1 && self.ahead(next).text == "=")
    }

    fn update_binding(&mut self) -> Parsed<Binding> {
        let name = self.take_ident();
        let steps = self.steps()?;
        self.expect("=")?;
        let pattern = Pattern { kind: PatternKind::Name(name.name.clone()), span: name.span };
        let kind = ExpKind::Update(variable(name).into(), steps, self.expression()?.into());
        let value = Exp { kind, span: self.since(pattern.span) };
        Ok(Binding::Value { sizes: Vec::new(), pattern, value })
    }

    fn loop_exp(&mut self) -> Parsed<ExpKind> {
        let keyword = self.advance();
        let pattern = self.pattern()?;
        let init = if self.eat("=") { self.expression()? } else { implicit_init(&pattern)? };
        let form = if self.eat("while") {
            LoopForm::While(self.expression()?)
        } else if !self.eat("for") {
            return Err(self.unexpected("`for` or `while`").into());
        } else if self.ahead(1).text == "<" {
            let counter = if self.at("_") { self.take_ident() } else { self.ident()? };
            self.advance();
            LoopForm::For(counter, self.expression()?)
        } else {
            let element = self.pattern()?;
            self.expect("in")?;
            LoopForm::ForIn(element, self.expression()?)
        };
        self.close(keyword, "do")?;
        Ok(ExpKind::Loop(Box::new(Loop { pattern, init, form, body: self.expression()? })))
    }

    fn match_exp(&mut self) -> Parsed<ExpKind> {
        let keyword = self.advance();
        let scrutinee = self.expression()?;
        self.close(keyword, "case")?;
        let mut cases = Vec::new();
        loop {
            let pattern = self.case_pattern()?;
            self.expect("->")?;
            cases.push((pattern, self.expression()?));
            if !self.eat("case") {
                return Ok(ExpKind::Match(scrutinee.into(), cases));
            }
        }
    }

    fn lambda(&mut self) -> Parsed<ExpKind> {
        self.advance();
        let mut params = vec![self.atomic_pattern()?];
        params.extend(self.atomic_patterns()?);
        let result = if self.eat(":") { Some(self.type_term()?) } else { None };
        self.expect("->")?;
        Ok(ExpKind::Lambda(Box::new(Lambda { params, result, body: self.expression()? })))
    }

    fn application(&mut self) -> Parsed<Exp> {
        let start = self.peek().span;
        let function = self.atom()?;
        let arguments = self.atoms()?;
        if arguments.is_empty() {
            return Ok(function);
        }
        Ok(Exp { kind: ExpKind::Apply(function.into(), arguments), span: self.since(start) })
    }

    /// The last may be a lambda without parentheses.
    fn atoms(&mut self) -> Parsed<Vec<Exp>> {
        let mut atoms = Vec::new();
        loop {
            let next = self.peek();
            if next.text == "\\" {
                atoms.push(self.operand()?);
                return Ok(atoms);
            }
            let is_word = !matches!(next.kind, Kind::Fixed | Kind::Symbol | Kind::End);
            if !is_word && !matches!(next.text, "(" | "[" | "{" | "???") {
                return Ok(atoms);
            }
            self.limit_depth(atoms.len())?;
            atoms.push(self.atom()?);
        }
    }

    fn atom(&mut self) -> Parsed<Exp> {
        let (start, depth) = (self.peek().span, self.depth);
        let mut exp = Exp { kind: self.primary()?, span: self.since(start) };
        while self.at(".") || self.touching("[") {
            self.deepen()?;
            exp = Exp { kind: ExpKind::Access(exp.into(), self.step()?), span: self.since(start) };
        }
        self.depth = depth;
        Ok(exp)
    }

    fn primary(&mut self) -> Parsed<ExpKind> {
        let token = self.peek();
        match token.kind {
            Kind::Name => return self.name_or_local_open(),
            Kind::Constructor => return Ok(ExpKind::Construct(self.constructor().name, vec![])),
            Kind::Literal(_) | Kind::String => {}
            _ if matches!(token.text, "(" | "[" | "{" | "???") => {}
            _ => return Err(self.unexpected("an expression").into()),
        }
        self.advance();
        match (token.kind, token.text) {
            (Kind::Literal(literal), _) => Ok(ExpKind::Literal(literal)),
            (Kind::String, text) => Ok(ExpKind::String(lexer::string(text).unwrap_or_default().0)),
            (_, "(") => self.parenthesised(token),
            (_, "[") => self.list(token, "]", Self::expression).map(ExpKind::Array),
            (_, "{") => self.list(token, "}", Self::field).map(ExpKind::Record),
            _ => Ok(ExpKind::Hole),
        }
    }

    fn name_or_local_open(&mut self) -> Parsed<ExpKind> {
        let path = self.path()?;
        if !(self.at(".") && self.ahead(1).text == "(") {
            return Ok(ExpKind::Path(path));
        }
        self.advance();
        let opener = self.advance();
        let body = Exp { kind: self.parenthesised(opener)?, span: self.since(opener.span) };
        Ok(ExpKind::LocalOpen(path, body.into()))
    }

    fn field(&mut self) -> Parsed<(Ident, Exp)> {
        let is_name = self.peek().kind == Kind::Name;
        let name = self.field_name()?;
        if is_name && !self.at("=") {
            return Ok((name.clone(), variable(name)));
        }
        self.expect("=")?;
        Ok((name, self.expression()?))
    }

    /// What follows a `(`, up to and including its `)`.
    fn parenthesised(&mut self, opener: Token) -> Parsed<ExpKind> {
        let negation = self.at("-") && self.ahead(1).text != ")";
        let kind = if self.at(")") {
            ExpKind::Record(Vec::new())
        } else if self.at(".") {
            ExpKind::AccessSection(self.steps()?)
        } else if self.at_operator() && !negation {
            let operator = self.operator()?;
            match self.at(")") {
                true => ExpKind::Path(operator),
                false => ExpKind::RightSection(operator, self.infix(Level::Any)?.into()),
            }
        } else {
            let first = self.expression()?;
            if self.eat(",") {
                return self.rest_of_tuple(opener, first);
            } else if self.at_operator() {
                ExpKind::LeftSection(self.operator()?, first.into())
            } else {
                first.kind
            }
        };
        self.close(opener, ")")?;
        Ok(kind)
    }

    fn rest_of_tuple(&mut self, opener: Token, first: Exp) -> Parsed<ExpKind> {
        let mut items = self.list(opener, ")", Self::expression)?;
        if items.is_empty() {
            return Ok(first.kind);
        }
        items.insert(0, first);
        Ok(ExpKind::Record(numbered(items, |item| item.span)))
    }

    fn steps(&mut self) -> Parsed<Vec<Step>> {
        self.nested(|parser| {
            let mut steps = Vec::new();
            while parser.at(".") || parser.at("[") {
                parser.deepen()?;
                steps.push(parser.step()?);
            }
            Ok(steps)
        })
    }

    /// Steps of which the first, if it is a field, has no dot.
    pub(super) fn steps_from_first(&mut self) -> Parsed<Vec<Step>> {
        let first = if self.at("[") { self.step()? } else { Step::Field(self.field_name()?) };
        Ok(std::iter::once(first).chain(self.steps()?).collect())
    }

    fn step(&mut self) -> Parsed<Step> {
        if self.eat(".") && !self.at("[") {
            return Ok(Step::Field(self.field_name()?));
        }
        let opener = self.advance();
        Ok(Step::Index(self.list(opener, "]", Self::index)?, self.since(opener.span)))
    }

    fn index(&mut self) -> Parsed<Index> {
        let mut parts = [None, None, None];
        if !self.at(":") {
            let first = self.infix(Level::Any)?;
            if !self.at(":") {
                return Ok(Index::At(first));
            }
            parts[0] = Some(first);
        }
        for part in &mut parts[1..] {
            if self.eat(":") && !matches!(self.peek().text, ":" | "," | "]") {
                *part = Some(self.infix(Level::Any)?);
            }
        }
        Ok(Index::Slice(parts.into()))
    }
}

fn variable(name: Ident) -> Exp {
    Exp { span: name.span, kind: ExpKind::Path(name.into()) }
}

/// A loop without initial values takes them from the variables that its pattern names.
fn implicit_init(pattern: &Pattern) -> Parsed<Exp> {
    let span = pattern.span;
    match &pattern.kind {
        PatternKind::Name(name) => Ok(variable(Ident { name: name.clone(), span })),
        PatternKind::Ascribed(inner, _) => implicit_init(inner),
        PatternKind::Record(fields) => {
            let fields =
                fields.iter().map(|(name, field)| Ok((name.clone(), implicit_init(field)?)));
            Ok(Exp { kind: ExpKind::Record(fields.collect::<Parsed<_>>()?), span })
        }
        _ => Err(Diagnostic::error(span, "this loop parameter has no initial value")
            .help("write `loop pattern = value`")
            .into()),
    }
}
