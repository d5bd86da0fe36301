//! Reads lines: with editing, history and completion on a terminal, and plainly elsewhere.

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use kenaz_driver::{Error, Session};
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};
use signal_hook::consts::SIGINT;

use super::COMMANDS;
use crate::terminal::print;

pub(super) enum Lines {
    Plain,
    Edited {
        editor: Box<Editor<Completion, FileHistory>>,
        history: Option<PathBuf>,
        /// The flag that Ctrl-C sets.
        interrupter: Option<Arc<AtomicBool>>,
    },
}

impl Lines {
    pub fn new(is_interactive: bool) -> Result<Lines, Error> {
        if !is_interactive {
            return Ok(Lines::Plain);
        }
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
        let config = config.max_history_size(1000).map_err(unreadable)?.build();
        let (mut editor, history) =
            (Editor::with_config(config).map_err(unreadable)?, history_file());
        // There is none at first.
        let _ = history.as_ref().map(|file| editor.load_history(file));
        print(format!("Kenaz {}. Type :help for the commands.\n", env!("CARGO_PKG_VERSION")))?;
        Ok(Lines::Edited { editor: editor.into(), history, interrupter: None })
    }

    /// The next line, if there is one. Completion has the session meanwhile.
    pub fn read(
        &mut self,
        prompt: &str,
        session: Session,
    ) -> Result<(Option<String>, Session), Error> {
        let Lines::Edited { editor, history, interrupter } = self else {
            print(prompt)?;
            let line = io::stdin().lines().next().transpose().map_err(unreadable)?;
            return Ok((line, session));
        };
        let flag = session.interrupter();
        if !interrupter.as_ref().is_some_and(|known| Arc::ptr_eq(known, &flag)) {
            signal_hook::flag::register(SIGINT, interrupter.insert(flag).clone())
                .map_err(unreadable)?;
        }
        editor.set_helper(Some(Completion(RefCell::new(Some(session)))));
        let line = loop {
            match editor.readline(prompt) {
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => break None,
                line => break Some(line.map_err(unreadable)?),
            }
        };
        // The session is of use without a history too.
        let _ = history.as_ref().map(|file| editor.append_history(file));
        Ok((line, editor.helper().and_then(|helper| helper.0.take()).expect("it was set above")))
    }
}

fn unreadable(error: impl std::error::Error) -> Error {
    Error::System(format!("Cannot read standard input: {error}."))
}

fn history_file() -> Option<PathBuf> {
    let state =
        std::env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("kenaz");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

pub(super) struct Completion(RefCell<Option<Session>>);

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..end];
        if typed.starts_with(":l") && typed.contains(' ') || typed.starts_with(":cd ") {
            return FilenameCompleter::new().complete_path(line, end);
        }
        let mut session = self.0.borrow_mut();
        let (start, words) =
            complete(typed, |module| session.iter_mut().flat_map(|it| it.names(module)).collect());
        let pair = |word: String| Pair { display: word.clone(), replacement: word };
        Ok((start, words.into_iter().map(pair).collect()))
    }
}

/// Where the last word of `typed` starts, and the commands or names that it can become.
fn complete(typed: &str, names_in: impl FnOnce(&str) -> Vec<String>) -> (usize, Vec<String>) {
    let (start, mut words) = if typed.starts_with(':') && !typed.contains(' ') {
        (0, COMMANDS.iter().map(|(name, ..)| name.to_string()).collect())
    } else {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_'".contains(letter);
        let before = typed.trim_end_matches(is_in_name);
        let module = before.trim_end_matches(|letter| is_in_name(letter) || letter == '.');
        (before.len(), names_in(&before[module.len()..]))
    };
    words.retain(|word| word.starts_with(&typed[start..]));
    words.sort();
    (start, words)
}

impl rustyline::Helper for Completion {}
impl rustyline::highlight::Highlighter for Completion {}
impl rustyline::validate::Validator for Completion {}
impl rustyline::hint::Hinter for Completion {
    type Hint = String;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_is_completed_within_its_module() {
        let names_in = |module: &str| match module {
            "" => vec!["scan".into(), "map".into()],
            "f32." => vec!["sum".into(), "abs".into(), "sqrt".into()],
            _ => Vec::new(),
        };
        assert_eq!(complete("map (f32.s", names_in), (9, vec!["sqrt".into(), "sum".into()]));
        assert_eq!(complete(":type s", names_in), (6, vec!["scan".into()]));
        assert_eq!(complete(":l", names_in), (0, vec![":load".into()]));
    }
}
