//! Finds, parses and checks files: the program's, the prelude's and the library's.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use kenaz_base::{Diagnostic, FileId, Sources, Span};
use kenaz_syntax::ast::Dec;
use rustc_hash::FxHashMap;

use crate::checker::{Checked, Checker, Failure, fail};
use crate::modules::Place;
use crate::scope::{Members, Scope};

const PRELUDE: [(&str, &str); 7] = [
    ("/prelude/prelude.fut", include_str!("../prelude/prelude.fut")),
    ("/prelude/ad.fut", include_str!("../prelude/ad.fut")),
    ("/prelude/array.fut", include_str!("../prelude/array.fut")),
    ("/prelude/functional.fut", include_str!("../prelude/functional.fut")),
    ("/prelude/math.fut", include_str!("../prelude/math.fut")),
    ("/prelude/soacs.fut", include_str!("../prelude/soacs.fut")),
    ("/prelude/zip.fut", include_str!("../prelude/zip.fut")),
];

/// Unlike the prelude, it is checked as a program's own files are, and only if it is imported.
const LIBRARY: [(&str, &str); 6] = [
    ("/kenaz/complex.fut", include_str!("../library/complex.fut")),
    ("/kenaz/extrema.fut", include_str!("../library/extrema.fut")),
    ("/kenaz/linalg.fut", include_str!("../library/linalg.fut")),
    ("/kenaz/random.fut", include_str!("../library/random.fut")),
    ("/kenaz/segmented.fut", include_str!("../library/segmented.fut")),
    ("/kenaz/sort.fut", include_str!("../library/sort.fut")),
];

pub type Read<'a> = Box<dyn FnMut(&Path) -> io::Result<String> + 'a>;

enum Progress {
    Checking,
    Checked(Rc<Members>),
    Failed,
}

pub struct Loader<'a> {
    pub sources: Sources,
    read: Read<'a>,
    files: FxHashMap<PathBuf, Progress>,
    paths: FxHashMap<FileId, PathBuf>,
    /// The scope that each file starts in.
    pub outermost: Scope,
    /// The scope at the end of the file that was finished last.
    pub last_scope: Scope,
}

/// Removes `.` and `..` where it can, so that one file has one name.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

fn built_in_text(path: &Path) -> Option<&'static str> {
    let mut files = PRELUDE.iter().chain(&LIBRARY);
    files.find(|(name, _)| path == Path::new(name)).map(|&(_, text)| text)
}

impl<'a> Loader<'a> {
    pub fn new(sources: Sources, read: Read<'a>) -> Self {
        let (files, paths, outermost, last_scope) = Default::default();
        Loader { sources, read, files, paths, outermost, last_scope }
    }

    /// Adds text that has no file. Its imports are relative to the working directory.
    pub fn add_line(&mut self, name: &str, text: &str) -> FileId {
        // What failed for an earlier line may have been mended since.
        self.files.retain(|_, progress| matches!(progress, Progress::Checked(_)));
        let file = self.sources.add(name, text);
        self.paths.insert(file, PathBuf::new());
        file
    }

    pub fn is_prelude(&self, span: Span) -> bool {
        self.paths.get(&span.file).is_none_or(|path| path.starts_with("/prelude"))
    }
}

impl Checker<'_> {
    pub fn parse(&mut self, file: FileId) -> Checked<Vec<Dec>> {
        let (decs, errors) = kenaz_syntax::parse(file, &self.loader.sources.file(file).text);
        let result = if errors.is_empty() { Ok(decs) } else { Err(Failure::Reported) };
        self.diagnostics.extend(errors);
        result
    }

    pub fn check_file(&mut self, path: &Path, text: &str, place: Place) -> Checked<Rc<Members>> {
        // Columns and quoted text do not depend on how an editor saved the file.
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        let file = self.loader.sources.add(path.display().to_string(), text);
        let path = normalise(path);
        self.loader.paths.insert(file, path.clone());
        self.loader.files.insert(path.clone(), Progress::Failed);
        let decs = self.parse(file)?;
        self.loader.files.insert(path.clone(), Progress::Checking);
        let members =
            self.trusting(PRELUDE.iter().any(|(name, _)| path == Path::new(name)), |checker| {
                checker.within(checker.loader.outermost, |checker| {
                    let members = checker.declarations(&decs, place);
                    checker.loader.last_scope = checker.scopes.capture();
                    members
                })
            });
        self.loader.files.insert(path, Progress::Checked(members.clone()));
        Ok(members)
    }

    pub fn load_prelude(&mut self) -> Checked<()> {
        let (path, text) = PRELUDE[0];
        self.loader.outermost = self.scopes.capture();
        let members = self.check_file(Path::new(path), text, Place::File)?;
        self.loader.outermost = self.scoped(|checker| {
            checker.scopes.open_locally(members);
            checker.scopes.capture()
        });
        Ok(())
    }

    pub fn import(&mut self, name: &str, span: Span) -> Checked<Rc<Members>> {
        let folder = self.loader.paths[&span.file].parent().unwrap_or(Path::new(""));
        let path = normalise(&folder.join(format!("{name}.fut")));
        match self.loader.files.get(&path) {
            Some(Progress::Checked(members)) => return Ok(members.clone()),
            Some(Progress::Failed) => return Err(Failure::Reported),
            Some(Progress::Checking) => {
                return fail(
                    span,
                    format!("`{}` imports itself, through this import", path.display()),
                );
            }
            None => {}
        }
        let text =
            built_in_text(&path).map_or_else(|| (self.loader.read)(&path), |text| Ok(text.into()));
        let text = text.map_err(|cause| {
            let error =
                Diagnostic::error(span, format!("cannot read `{}`: {cause}", path.display()));
            if name.ends_with(".fut") { error.help("leave out the `.fut`") } else { error }
        })?;
        self.check_file(&path, &text, Place::File)
    }
}
