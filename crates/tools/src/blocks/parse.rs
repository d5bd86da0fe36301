//! The grammar of a test block.

use std::path::{Path, PathBuf};

use kenaz_driver::Error;

use super::{Blocks, Case, Expectation, Input, Pattern, Values};
use crate::cursor::Cursor;
use crate::random::Recipe;
use crate::script::Script;
use crate::terminal::join;

/// How much of its values a case's name shows.
const NAME_LENGTH: usize = 50;

pub(super) struct Fault {
    line: usize,
    message: String,
}

impl Fault {
    pub fn in_file(self, path: &Path) -> Error {
        let Fault { line, message } = self;
        Error::Input(format!("Cannot read the test block at {}:{line}: {message}.", path.display()))
    }
}

/// A block runs from a `==` to the next, or to a line that is no comment, and so is `None`.
pub(super) fn blocks<'a>(
    lines: impl Iterator<Item = Option<&'a str>>,
    program: &Path,
) -> Result<Blocks, Fault> {
    let mut blocks = Blocks::default();
    let mut lines = (1..).zip(lines.map(|line| line.map(str::trim_end))).peekable();
    let opens = |line: &Option<&str>| matches!(line, Some("==" | " =="));
    while let Some((start, _)) = lines.find(|(_, line)| opens(line)) {
        let body = std::iter::from_fn(|| lines.next_if(|(_, line)| !opens(line))?.1);
        let text = body.collect::<Vec<_>>().join("\n");
        let mut parser = Parser {
            cursor: Cursor::new(&text),
            folder: program.parent().unwrap_or(program),
            entries: vec!["main"],
            count: 0,
            blocks: &mut blocks,
        };
        let outcome = parser.block();
        let line = start + 1 + parser.cursor.lines_passed();
        outcome.map_err(|message| Fault { line, message })?;
    }
    Ok(blocks)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    folder: &'a Path,
    entries: Vec<&'a str>,
    /// How many cases the block has had.
    count: usize,
    blocks: &'a mut Blocks,
}

impl<'a> Parser<'a> {
    fn block(&mut self) -> Result<(), String> {
        while !self.cursor.rest().is_empty() {
            if self.cursor.eat("entry:") {
                self.entries = self.names()?;
            } else if self.cursor.eat("property:") {
                let names = self.names()?;
                self.blocks.properties.extend(names.into_iter().map(String::from));
            } else if self.cursor.eat("error:") {
                if !self.blocks.cases.is_empty() {
                    return Err("this `error:` follows no input".into());
                }
                self.blocks.rejection = Some(Pattern::new(self.cursor.line())?);
            } else if self.cursor.eat("warning:") {
                self.blocks.warnings.push(Pattern::new(self.cursor.line())?);
            } else if self.eat_word("tags") {
                self.blocks.tags.extend(self.cursor.braced()?.split_whitespace().map(String::from));
            } else if self.eat_word("structure") {
                self.cursor.take_while(is_in_word);
                self.cursor.braced()?;
                self.blocks.has_structure = true;
            } else {
                self.case()?;
            }
        }
        Ok(())
    }

    fn names(&mut self) -> Result<Vec<&'a str>, String> {
        let words = self.cursor.line().split_whitespace();
        let names: Vec<_> = words.take_while(|word| !word.starts_with("--")).collect();
        if names.is_empty() { Err("expected the name of an entry point".into()) } else { Ok(names) }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let after = self.cursor.rest().strip_prefix(word);
        after.is_some_and(|after| !after.starts_with(is_in_word)) && self.cursor.eat(word)
    }

    fn case(&mut self) -> Result<(), String> {
        let given_name = self.cursor.quoted()?;
        let mut tags = Vec::new();
        while !self.eat_word("input") {
            let is_misplaced = self.cursor.rest().split([' ', '{']).next() == Some("output");
            match if is_misplaced { "" } else { self.cursor.take_while(is_in_word) } {
                "" => return Err(self.cursor.unexpected("`input`")),
                tag => tags.push(tag.to_string()),
            }
        }
        let (input, name) = self.input(tags.last().map(String::as_str))?;
        let name = given_name.map_or(name, String::from);
        let expectation = self.expectation()?;
        self.blocks.cases.extend(self.entries.iter().map(|&entry| Case {
            entry: entry.into(),
            name: name.clone(),
            tags: tags.clone(),
            input: input.clone(),
            expectation: expectation.clone(),
        }));
        self.count += 1;
        Ok(())
    }

    /// With the name that it gives its case.
    fn input(&mut self, kind: Option<&str>) -> Result<(Input, String), String> {
        if kind == Some("random") {
            let recipes = Recipe::parse_all(self.cursor.braced()?)?;
            let name = join(&recipes, " ");
            return Ok((Input::Random(recipes), name));
        }
        let folder = self.folder.to_owned();
        if let Some((path, name)) = self.file()? {
            return Ok(match kind {
                Some("script") => (Input::ScriptFile(path, folder), name.into()),
                _ => (Input::Values(Values::File(path)), name.into()),
            });
        }
        let text = self.cursor.braced()?;
        if kind == Some("script") {
            let script = Script::parse(text)?;
            let name = script.to_string();
            return Ok((Input::Script(script, folder), name));
        }
        let name = format!("#{} ({:?})", self.count, abbreviate(text));
        Ok((Input::Values(Values::Text(text.into())), name))
    }

    fn expectation(&mut self) -> Result<Expectation, String> {
        Ok(if self.eat_word("auto") {
            self.cursor.expect("output")?;
            Expectation::Automatic
        } else if self.eat_word("output") {
            Expectation::Values(match self.file()? {
                Some((path, _)) => Values::File(path),
                None => Values::Text(self.cursor.braced()?.into()),
            })
        } else if self.cursor.eat("error:") {
            Expectation::Failure(Pattern::new(self.cursor.line())?)
        } else {
            Expectation::Success
        })
    }

    /// The path that an `@` names, and its text.
    fn file(&mut self) -> Result<Option<(PathBuf, &'a str)>, String> {
        if !self.cursor.eat("@") {
            return Ok(None);
        }
        match self.cursor.take_while(|letter| !letter.is_whitespace()) {
            "" => Err(self.cursor.unexpected("the name of a file")),
            name => Ok(Some((self.folder.join(name), name))),
        }
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-')
}

/// Values that have no type without their parameter's, as in `[1, 2.5]`, keep their spelling.
fn abbreviate(text: &str) -> String {
    let values = kenaz_data::read_all(text.as_bytes());
    let text =
        values.map_or_else(|_| join(text.split_whitespace(), " "), |values| join(values, " "));
    match text.char_indices().nth(NAME_LENGTH) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(source: &str) -> Result<Blocks, String> {
        let path = Path::new("folder/p.fut");
        blocks(source.lines().map(|line| line.strip_prefix("--")), path)
            .map_err(|fault| fault.in_file(path).to_string())
    }

    #[test]
    fn cases_have_futharks_names() {
        let source = r#"-- input { 0 } is only a description.
-- ==
-- tags { slow no_c }
-- entry: f g
-- "given" compiled input { 1 } output @ out.gz
-- structure gpu-mem { Screma 1 }

-- ==
-- input @ data/small.in  -- a comment with a }
-- input { [1,2] "}"
--         2f32 } error: --
-- no_cuda random input { 3 [2] [4]f32 } auto output
-- script input { let x = make 10 in (x, $loaddata "x.in") }
-- input { [1000000, 1000000, 1000000, 1000000, 1000000] }
def main = 0
-- input { 0 }"#;
        for source in [source, &source.replace('\n', "\r\n")] {
            let blocks = parse(source).unwrap();
            let describe = |case: &Case| format!("{} {}", case.entry, case.name);
            assert_eq!(
                blocks.cases.iter().map(describe).collect::<Vec<_>>(),
                [
                    "f given",
                    "g given",
                    "main data/small.in",
                    r#"main #1 ("[1i32, 2i32] [125u8] 2.0f32")"#,
                    "main 3i32 [2][4]f32",
                    r#"main let x = make 10i32 in (x, $loaddata "x.in")"#,
                    r#"main #4 ("[1000000i32, 1000000i32, 1000000i32, 1000000i32, 1...")"#,
                ]
            );
            assert_eq!(blocks.tags, ["slow", "no_c"]);
            assert!(blocks.has_structure && blocks.rejection.is_none());
        }
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (block, message) in [
            ("-- input { 1 }\n-- outptu { 2 }", "p.fut:3: expected `input`, but found `{`"),
            ("-- output { 2 }", "p.fut:2: expected `input`, but found `output`"),
            ("-- input { 1\n-- output { 2 }", "p.fut:2: this `{` is never closed"),
            ("-- random input { []i32 }", "p.fut:2: `[]i32` needs a number for each size"),
            ("-- input { 1 } error: (", "p.fut:2: this pattern is wrong"),
            ("-- input {} output {}\n-- error: x", "p.fut:3: this `error:` follows no input"),
        ] {
            let said = parse(&format!("-- ==\n{block}")).err().unwrap();
            assert!(said.contains(message), "{said}");
        }
    }
}
