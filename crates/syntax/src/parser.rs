//! A recursive-descent parser: its cursor over the tokens, and its recovery from errors.

mod declaration;
mod expression;
mod operator;
mod pattern;
mod types;

use kenaz_base::{Diagnostic, FileId, Span};

use crate::ast::{Attr, Dec, Exp, Ident, Literal, Path};
use crate::lexer::{self, Documentation, Kind, Token};

/// How deep a tree may be. Later stages recurse over it.
const DEPTH_LIMIT: usize = 2000;

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// Gives the declarations that could be parsed, and an error for each that could not.
pub fn parse(file: FileId, text: &str) -> (Vec<Dec>, Vec<Diagnostic>) {
    let mut parser = match Parser::new(file, text) {
        Ok(parser) => parser,
        Err(error) => return (Vec::new(), vec![*error]),
    };
    let (mut decs, mut errors) = (Vec::new(), Vec::new());
    while parser.peek().kind != Kind::End {
        let start = parser.position;
        match parser.declaration() {
            Ok(dec) => decs.push(dec),
            Err(error) => {
                errors.push(*error);
                parser.recover(start);
            }
        }
    }
    if errors.is_empty() {
        errors.extend(parser.documentation.into_values().map(|span| {
            Diagnostic::error(span, "a documentation comment must stand before a declaration")
                .help("leave out the `|` to make it an ordinary comment")
        }));
    }
    (decs, errors)
}

/// Parses text that holds one expression.
pub fn parse_expression(file: FileId, text: &str) -> Result<Exp, Diagnostic> {
    let whole = Parser::new(file, text).and_then(|mut parser| {
        let exp = parser.expression()?;
        match parser.peek().kind {
            Kind::End => Ok(exp),
            _ => Err(parser.unexpected("the end of the expression").into()),
        }
    });
    whole.map_err(|error| *error)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    /// The comments that no declaration has claimed yet.
    documentation: Documentation,
}

impl<'a> Parser<'a> {
    fn new(file: FileId, text: &'a str) -> Parsed<Self> {
        let (tokens, documentation) = lexer::tokens(file, text)?;
        Ok(Parser { text, tokens, position: 0, depth: 0, documentation })
    }

    /// Allows a documentation comment here, and tells whether one of `prefixes` comes next.
    fn at_documented(&mut self, prefixes: &[&str]) -> bool {
        self.documentation.remove(&self.position);
        prefixes.contains(&self.peek().text)
    }

    /// Skips to the next declaration that starts a line.
    fn recover(&mut self, failed_at: usize) {
        self.depth = 0;
        self.position = self.position.max(failed_at + 1);
        while self.peek().kind != Kind::End {
            let starts_line = self.text[..self.peek().span.start as usize].ends_with('\n');
            if starts_line && matches!(self.peek().text, "def" | "entry" | "type" | "module") {
                return;
            }
            self.position += 1;
        }
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    /// Whether the next token is `text`, with no space before it.
    fn touching(&self, text: &str) -> bool {
        self.at(text) && self.previous().end == self.peek().span.start
    }

    fn previous(&self) -> Span {
        self.tokens[self.position.saturating_sub(1).min(self.tokens.len() - 1)].span
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.previous())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the file".to_string(),
            _ => format!("`{}`", token.text),
        };
        Diagnostic::error(token.span, format!("expected {wanted}, found {found}"))
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`")).into()) }
    }

    /// Expects the token that completes what `opener` began.
    fn close(&mut self, opener: Token, text: &str) -> Parsed<()> {
        self.expect(text).map_err(|error| {
            error.label(opener.span, format!("this `{}` lacks its `{text}`", opener.text)).into()
        })
    }

    /// The first token since the one at `first` that starts a line, and no further right than it.
    fn dedent_since(&self, first: usize) -> Option<Span> {
        let before = |token: &Token| {
            let before = &self.text[..token.span.start as usize];
            &before[before.rfind('\n').map_or(0, |end| end + 1)..]
        };
        let column = before(&self.tokens[first]).len();
        let starts_line = |pair: &&[Token]| {
            self.text[pair[0].span.end as usize..pair[1].span.start as usize].contains('\n')
        };
        let mut starts = self.tokens.get(first..self.position)?.windows(2).filter(starts_line);
        starts.find(|pair| before(&pair[1]).len() <= column).map(|pair| pair[1].span)
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        self.limit_depth(0)
    }

    /// Fails if a list that later becomes `levels` more levels would be too deep here.
    fn limit_depth(&self, levels: usize) -> Parsed<()> {
        if self.depth + levels <= DEPTH_LIMIT {
            return Ok(());
        }
        let message = format!("this is nested more than {DEPTH_LIMIT} levels deep");
        Err(Diagnostic::error(self.peek().span, message).help("name some of its parts").into())
    }

    /// Parses one level down. `parse` calls `deepen` for each further level that it builds.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let result = parse(self);
        self.depth = depth;
        result
    }

    /// Items with commas between them and perhaps after, up to and including `closer`.
    fn list<T>(
        &mut self,
        opener: Token,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.at(closer) {
            items.push(item(self)?);
            if !self.eat(",") {
                break;
            }
        }
        self.close(opener, closer)?;
        Ok(items)
    }

    fn take_ident(&mut self) -> Ident {
        let token = self.advance();
        Ident { name: token.text.into(), span: token.span }
    }

    fn ident(&mut self) -> Parsed<Ident> {
        match self.peek().kind {
            Kind::Name => Ok(self.take_ident()),
            _ => Err(self.unexpected("a name").into()),
        }
    }

    fn constructor(&mut self) -> Ident {
        let token = self.advance();
        Ident { name: token.text[1..].into(), span: token.span }
    }

    fn field_name(&mut self) -> Parsed<Ident> {
        match self.peek().kind {
            Kind::Name => Ok(self.take_ident()),
            Kind::Literal(Literal::Int(number, None)) => {
                Ok(Ident { name: number.to_string().into(), span: self.advance().span })
            }
            _ => Err(self.unexpected("the name of a field").into()),
        }
    }

    fn path(&mut self) -> Parsed<Path> {
        let mut path = Path::from(self.ident()?);
        while self.at(".") && self.ahead(1).kind == Kind::Name {
            self.limit_depth(path.qualifiers.len())?;
            self.advance();
            path.qualifiers.push(std::mem::replace(&mut path.last, self.take_ident()));
        }
        Ok(path)
    }

    /// `#[attr]`
    fn attribute(&mut self) -> Parsed<Attr> {
        let opener = self.advance();
        let attr = self.attribute_contents()?;
        self.close(opener, "]")?;
        Ok(attr)
    }

    fn attribute_contents(&mut self) -> Parsed<Attr> {
        if let Kind::Literal(Literal::Int(number, _)) = self.peek().kind {
            self.advance();
            return Ok(Attr::Number(number.try_into().unwrap_or(u64::MAX)));
        }
        let name = self.ident()?.name.to_string();
        if !self.at("(") {
            return Ok(Attr::Name(name));
        }
        let opener = self.advance();
        let arguments = self.nested(|parser| parser.list(opener, ")", Self::attribute_contents))?;
        Ok(Attr::Compound(name, arguments))
    }
}

/// Names the components of a tuple as the fields that they are.
fn numbered<T>(items: Vec<T>, span: impl Fn(&T) -> Span) -> Vec<(Ident, T)> {
    let name =
        |position: usize, item: &T| Ident { name: position.to_string().into(), span: span(item) };
    items.into_iter().enumerate().map(|(position, item)| (name(position, &item), item)).collect()
}
