//! The grammar of FutharkScript.

use super::Script;
use crate::cursor::Cursor;

impl Script {
    pub(crate) fn parse(text: &str) -> Result<Script, String> {
        let mut cursor = Cursor::new(text);
        let script = expression(&mut cursor)?;
        if cursor.rest().is_empty() {
            Ok(script)
        } else {
            Err(cursor.unexpected("the script's end"))
        }
    }
}

fn expression(cursor: &mut Cursor) -> Result<Script, String> {
    if next_word(cursor) == "let" {
        return binding(cursor);
    }
    let mut head = atom(cursor)?;
    if let Script::Call(_, arguments) = &mut head {
        while !cursor.rest().is_empty()
            && !cursor.rest().starts_with([')', ']', '}', ','])
            && !matches!(next_word(cursor), "in" | "let")
        {
            arguments.push(atom(cursor)?);
        }
    }
    Ok(head)
}

fn binding(cursor: &mut Cursor) -> Result<Script, String> {
    cursor.expect("let")?;
    let names = if cursor.eat("(") { separated(cursor, ")", name)? } else { vec![name(cursor)?] };
    cursor.expect("=")?;
    let value = expression(cursor)?;
    if next_word(cursor) != "let" {
        cursor.expect("in")?;
    }
    Ok(Script::Let(names, value.into(), expression(cursor)?.into()))
}

/// With the projections and indices that touch it.
fn atom(cursor: &mut Cursor) -> Result<Script, String> {
    let mut script = bare_atom(cursor)?;
    loop {
        script = if cursor.eat_adjacent(".") {
            Script::Field(script.into(), name(cursor)?)
        } else if cursor.eat_adjacent("[") {
            Script::Index(script.into(), separated(cursor, "]", expression)?)
        } else {
            return Ok(script);
        };
    }
}

fn bare_atom(cursor: &mut Cursor) -> Result<Script, String> {
    let rest = cursor.rest();
    let is_special =
        |ty| [".inf", ".nan"].iter().any(|name| rest.starts_with(&format!("{ty}{name}")));
    let is_literal = rest.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        || matches!(next_word(cursor), "true" | "false")
        || ["f16", "f32", "f64"].into_iter().any(is_special);
    Ok(if let Some(text) = cursor.quoted()? {
        Script::Text(text.into())
    } else if is_literal {
        Script::Literal(cursor.take_while(|next| is_in_name(next) || "+-.".contains(next)).into())
    } else if let (true, Some(end)) = (rest.starts_with("empty("), rest.find(')')) {
        Script::Literal(cursor.take(end + 1).into())
    } else if cursor.eat("(") {
        let mut parts = separated(cursor, ")", expression)?;
        if parts.len() == 1 { parts.remove(0) } else { Script::Tuple(parts) }
    } else if cursor.eat("[") {
        match separated(cursor, "]", expression)? {
            items if items.is_empty() => return Err("write `[]` as `empty([0]i32)`".into()),
            items => Script::Array(items),
        }
    } else if cursor.eat("{") {
        Script::Record(separated(cursor, "}", field)?)
    } else {
        let prefix = if cursor.eat("$") { "$" } else { "" };
        Script::Call(format!("{prefix}{}", name(cursor)?), Vec::new())
    })
}

fn field(cursor: &mut Cursor) -> Result<(String, Script), String> {
    let name = name(cursor)?;
    cursor.expect("=")?;
    Ok((name, expression(cursor)?))
}

fn separated<T>(
    cursor: &mut Cursor,
    end: &str,
    item: fn(&mut Cursor) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let mut items = Vec::new();
    while !cursor.eat(end) {
        items.push(item(cursor)?);
        if !cursor.eat(",") {
            return cursor.expect(end).map(|()| items);
        }
    }
    Ok(items)
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '\'')
}

fn next_word<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    cursor.rest().split(|letter| !is_in_name(letter)).next().unwrap_or_default()
}

fn name(cursor: &mut Cursor) -> Result<String, String> {
    match cursor.take_while(is_in_name) {
        "" => Err(cursor.unexpected("a name")),
        name => Ok(name.into()),
    }
}
