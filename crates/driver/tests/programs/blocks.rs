//! Reads the `-- ==` test blocks in a program's comments.

use std::sync::LazyLock;

use regex::Regex;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)(?:^--.*\n?)+").unwrap());
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"--.*|(entry|error):(.*)|((?:compiled\s+)?input|output)\s*\{([^}]*)\}|\S+").unwrap()
});

#[derive(Default)]
pub struct Blocks {
    /// The pattern of the compile error, for a program that must be rejected.
    pub rejection: Option<String>,
    pub cases: Vec<Case>,
}

pub struct Case {
    pub entries: Vec<String>,
    /// Too large for the interpreter.
    pub compiled_only: bool,
    pub input: String,
    pub expectation: Expectation,
}

pub enum Expectation {
    Success,
    Values(String),
    /// With a message that matches this pattern.
    Failure(String),
}

pub fn read(source: &str) -> Result<Blocks, String> {
    let mut blocks = Blocks::default();
    for comment in COMMENT.find_iter(source) {
        let lines: Vec<&str> = comment.as_str().lines().map(|line| line[2..].trim()).collect();
        for block in lines.split(|&line| line == "==").skip(1) {
            read_block(&block.join("\n"), &mut blocks)?;
        }
    }
    Ok(blocks)
}

fn read_block(text: &str, blocks: &mut Blocks) -> Result<(), String> {
    let (mut entries, mut cases) = (vec!["main".to_string()], Vec::<Case>::new());
    for found in DIRECTIVE.captures_iter(text) {
        let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str().trim());
        let (word, operand) = (parts.next(), parts.next().unwrap_or_default().to_string());
        match (word, cases.last_mut()) {
            (Some("entry"), _) => entries = operand.split_whitespace().map(String::from).collect(),
            (Some("error"), None) => blocks.rejection = Some(operand),
            (Some("error"), Some(case)) => case.expectation = Expectation::Failure(operand),
            (Some("output"), Some(case)) => case.expectation = Expectation::Values(operand),
            (Some(word), _) if word.ends_with("input") => cases.push(Case {
                entries: entries.clone(),
                compiled_only: word != "input",
                input: operand,
                expectation: Expectation::Success,
            }),
            _ if found[0].starts_with("--") => {}
            _ => return Err(format!("unexpected `{}` in a test block", &found[0])),
        }
    }
    blocks.cases.extend(cases);
    Ok(())
}
