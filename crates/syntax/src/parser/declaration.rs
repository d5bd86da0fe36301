//! Parses declarations, modules and module types.

use std::rc::Rc;

use kenaz_base::{Diagnostic, Span};

use super::{Parsed, Parser};
use crate::ast::{
    Dec, DecKind, Function, Ident, Lambda, Lifting, ModuleExp, ModuleKind, Pattern, SignatureExp,
    SignatureKind, Spec, TypeBinding,
};
use crate::lexer::{self, Kind, Token, starts_symbol};

impl Parser<'_> {
    pub(super) fn declaration(&mut self) -> Parsed<Dec> {
        let (mut attrs, mut local) = (Vec::new(), false);
        while self.at_documented(&["#[", "local"]) {
            if self.eat("local") { local = true } else { attrs.push(self.attribute()?) }
        }
        let kind = match self.peek().text {
            "def" | "let" | "entry" => {
                let entry = self.advance().text == "entry";
                DecKind::Value { function: self.function()?.into(), entry }
            }
            "type" | "type~" | "type^" => {
                let binding = self.type_binding()?;
                self.expect("=")?;
                DecKind::Type(binding, self.type_exp()?)
            }
            "import" => {
                local = true;
                DecKind::Open(self.module_atom()?)
            }
            _ if self.eat("open") => DecKind::Open(self.module_exp()?),
            _ if self.eat("module") => self.module_declaration()?,
            _ => return Err(self.unexpected("a declaration").into()),
        };
        Ok(Dec { kind, attrs, local })
    }

    /// `(+)`
    pub(super) fn at_operator_name(&self) -> bool {
        self.at("(") && self.ahead(1).kind == Kind::Symbol && self.ahead(2).text == ")"
    }

    /// A name or an operator that is being defined.
    pub(super) fn binding_name(&mut self) -> Parsed<Ident> {
        let parenthesised = self.at_operator_name() && self.eat("(");
        let token = self.peek();
        if token.kind != Kind::Symbol || !token.text.starts_with(starts_symbol) {
            return self.ident();
        }
        if matches!(token.text, "&&" | "||") {
            let error =
                Diagnostic::error(token.span, format!("`{}` cannot be defined", token.text));
            return Err(error.help("a function would always evaluate both operands").into());
        }
        let name = self.take_ident();
        self.position += usize::from(parenthesised);
        Ok(name)
    }

    pub(super) fn function(&mut self) -> Parsed<Function> {
        let is_name = self.peek().kind == Kind::Name && self.ahead(1).kind != Kind::Symbol;
        let (name, type_params, params) = if is_name || self.at_operator_name() {
            (self.binding_name()?, self.type_params()?, self.atomic_patterns()?)
        } else {
            let (name, params) = self.infix_definition()?;
            (name, Vec::new(), params)
        };
        let result = if self.eat(":") { Some(self.type_exp()?) } else { None };
        self.expect("=")?;
        Ok(Function {
            name,
            type_params,
            lambda: Lambda { params, result, body: self.expression()? },
        })
    }

    fn infix_definition(&mut self) -> Parsed<(Ident, Vec<Pattern>)> {
        if self.peek().kind != Kind::Name && !matches!(self.peek().text, "(" | "{" | "_") {
            return Err(self.unexpected("a name").into());
        }
        let left = self.atomic_pattern()?;
        if !self.at_operator() {
            let error = self.unexpected("an operator");
            return Err(error
                .label(left.span, "a definition names one thing, not a pattern")
                .into());
        }
        Ok((self.binding_name()?, vec![left, self.atomic_pattern()?]))
    }

    fn type_binding(&mut self) -> Parsed<TypeBinding> {
        let lifting = match self.advance().text {
            "type~" => Lifting::Sizes,
            "type^" => Lifting::Functions,
            _ => Lifting::Unlifted,
        };
        Ok(TypeBinding { name: self.ident()?, lifting, params: self.type_params()? })
    }

    fn module_declaration(&mut self) -> Parsed<DecKind> {
        if !self.eat("type") {
            return Ok(DecKind::Module(self.ident()?, self.module_function("=")?));
        }
        let name = self.ident()?;
        self.expect("=")?;
        Ok(DecKind::Signature(name, self.signature()?))
    }

    fn module(&self, start: Span, kind: ModuleKind) -> Rc<ModuleExp> {
        Rc::new(ModuleExp { kind, span: self.since(start) })
    }

    /// `(name: signature)`
    fn module_param(&mut self) -> Parsed<(Ident, Rc<SignatureExp>)> {
        let opener = self.advance();
        let name = self.ident()?;
        self.expect(":")?;
        let signature = self.signature()?;
        self.close(opener, ")")?;
        Ok((name, signature))
    }

    /// Any parameters, perhaps a module type, `separator`, and a body.
    fn module_function(&mut self, separator: &str) -> Parsed<Rc<ModuleExp>> {
        let start = self.peek().span;
        if self.at("(") {
            let (name, signature) = self.module_param()?;
            let body = self.nested(|parser| parser.module_function(separator))?;
            return Ok(self.module(start, ModuleKind::Lambda(name, signature, body)));
        }
        let parse = if separator == "->" { Self::refined_signature } else { Self::signature };
        let signature = if self.eat(":") { Some(parse(self)?) } else { None };
        self.expect(separator)?;
        let body = self.module_exp()?;
        Ok(match signature {
            Some(signature) => self.module(start, ModuleKind::Ascribe(body, signature)),
            None => body,
        })
    }

    fn module_exp(&mut self) -> Parsed<Rc<ModuleExp>> {
        self.nested(|parser| {
            let start = parser.peek().span;
            if parser.eat("\\") {
                return parser.module_function("->");
            }
            let is_import = parser.at("import");
            let mut module = parser.module_atom()?;
            loop {
                let at_atom = parser.peek().kind == Kind::Name || parser.at("(") || parser.at("{");
                let kind = if parser.eat(":") {
                    ModuleKind::Ascribe(module, parser.signature()?)
                } else if at_atom && !is_import {
                    ModuleKind::Apply(module, parser.module_atom()?)
                } else {
                    return Ok(module);
                };
                parser.deepen()?;
                module = parser.module(start, kind);
            }
        })
    }

    fn module_atom(&mut self) -> Parsed<Rc<ModuleExp>> {
        let first = self.peek();
        let kind = if first.kind == Kind::Name {
            ModuleKind::Path(self.path()?)
        } else if self.eat("import") {
            if self.peek().kind != Kind::String {
                return Err(self.unexpected("the name of a file, in quotes").into());
            }
            ModuleKind::Import(lexer::string(self.advance().text).unwrap_or_default().0)
        } else if self.eat("{") {
            ModuleKind::Structure(self.braced(first, Self::declaration)?)
        } else if self.eat("(") {
            let inner = self.module_exp()?;
            self.close(first, ")")?;
            return Ok(inner);
        } else {
            return Err(self.unexpected("a module").into());
        };
        Ok(self.module(first.span, kind))
    }

    fn braced<T>(&mut self, opener: Token, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.at("}") && self.peek().kind != Kind::End {
            items.push(item(self)?);
        }
        self.close(opener, "}")?;
        Ok(items)
    }

    fn signature(&mut self) -> Parsed<Rc<SignatureExp>> {
        self.nested(|parser| {
            let start = parser.peek().span;
            let (name, param) = if parser.at_named_parameter() {
                parser.module_param().map(|(name, param)| (Some(name), param))?
            } else {
                (None, parser.refined_signature()?)
            };
            if name.is_none() && !parser.at("->") {
                return Ok(param);
            }
            parser.expect("->")?;
            let kind = SignatureKind::Arrow(name, param, parser.signature()?);
            Ok(Rc::new(SignatureExp { kind, span: parser.since(start) }))
        })
    }

    fn refined_signature(&mut self) -> Parsed<Rc<SignatureExp>> {
        let start = self.peek().span;
        let mut signature = self.signature_atom()?;
        while self.eat("with") {
            self.deepen()?;
            let (path, params) = (self.path()?, self.type_params()?);
            self.expect("=")?;
            let kind = SignatureKind::With(signature, path, params, self.type_exp()?);
            signature = Rc::new(SignatureExp { kind, span: self.since(start) });
        }
        Ok(signature)
    }

    fn signature_atom(&mut self) -> Parsed<Rc<SignatureExp>> {
        let first = self.peek();
        let kind = if first.kind == Kind::Name {
            SignatureKind::Path(self.path()?)
        } else if self.eat("{") {
            SignatureKind::Specs(self.braced(first, Self::spec)?)
        } else if self.eat("(") {
            let inner = self.signature()?;
            self.close(first, ")")?;
            return Ok(inner);
        } else {
            return Err(self.unexpected("a module type").into());
        };
        Ok(Rc::new(SignatureExp { kind, span: self.since(first.span) }))
    }

    fn spec(&mut self) -> Parsed<Spec> {
        while self.at_documented(&["#["]) {
            self.attribute()?;
        }
        if self.eat("val") {
            let (name, params) = (self.binding_name()?, self.type_params()?);
            self.expect(":")?;
            Ok(Spec::Value(name, params, self.type_exp()?))
        } else if matches!(self.peek().text, "type" | "type~" | "type^") {
            let binding = self.type_binding()?;
            Ok(Spec::Type(binding, if self.eat("=") { Some(self.type_exp()?) } else { None }))
        } else if self.eat("module") {
            let name = self.ident()?;
            self.expect(":")?;
            Ok(Spec::Module(name, self.signature()?))
        } else if self.eat("include") {
            Ok(Spec::Include(self.signature()?))
        } else {
            Err(self.unexpected("`val`, `type`, `module` or `include`").into())
        }
    }
}
