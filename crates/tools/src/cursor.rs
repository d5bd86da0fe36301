//! Steps through the text of a test block or a script, past blanks and `--` comments.

pub(crate) struct Cursor<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Cursor { text, position: 0 }
    }

    pub fn lines_passed(&self) -> usize {
        self.text[..self.position].matches('\n').count()
    }

    /// The text from the next word on.
    pub fn rest(&mut self) -> &'a str {
        let mut rest = self.text[self.position..].trim_start();
        while rest.starts_with("--") {
            rest = rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        self.position = self.text.len() - rest.len();
        rest
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest();
        self.eat_adjacent(prefix)
    }

    /// Only if no blank comes before it.
    pub fn eat_adjacent(&mut self, prefix: &str) -> bool {
        let found = self.text[self.position..].starts_with(prefix);
        self.position += if found { prefix.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, prefix: &str) -> Result<(), String> {
        if self.eat(prefix) { Ok(()) } else { Err(self.unexpected(&format!("`{prefix}`"))) }
    }

    pub fn unexpected(&mut self, wanted: &str) -> String {
        match self.rest().split_whitespace().next() {
            Some(found) => format!("expected {wanted}, but found `{found}`"),
            None => format!("expected {wanted}, but found the end"),
        }
    }

    pub fn take_while(&mut self, belongs: impl FnMut(char) -> bool) -> &'a str {
        let rest = self.rest();
        self.take(rest.len() - rest.trim_start_matches(belongs).len())
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        self.position += bytes;
        &self.text[self.position - bytes..self.position]
    }

    /// What is left of the line, comments included.
    pub fn line(&mut self) -> &'a str {
        let rest = &self.text[self.position..];
        self.take(rest.find('\n').unwrap_or(rest.len())).trim()
    }

    /// The text between the quotes that come next, if any do.
    pub fn quoted(&mut self) -> Result<Option<&'a str>, String> {
        let Some(rest) = self.rest().strip_prefix('"') else { return Ok(None) };
        let mut escaped = false;
        let length = rest.find(|letter| {
            let closes = letter == '"' && !escaped;
            escaped = letter == '\\' && !escaped;
            closes
        });
        let length = length.ok_or("this string is never closed")?;
        Ok(Some(&self.take(length + 2)[1..=length]))
    }

    /// The text between the `{` that comes next and its `}`.
    pub fn braced(&mut self) -> Result<&'a str, String> {
        self.expect("{")?;
        let start = self.position;
        let mut depth = 1;
        while depth > 0 {
            if self.quoted()?.is_some() {
                continue;
            }
            let Some(letter) = self.rest().chars().next() else {
                self.position = start - 1;
                return Err("this `{` is never closed".into());
            };
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            self.position += letter.len_utf8();
        }
        Ok(&self.text[start..self.position - 1])
    }
}
