//! Replaces `lib/`. The new one is made whole beside it, and put in place by renaming.

use std::fs;
use std::path::{Path, PathBuf};

use crate::name::PackagePath;
use crate::repository::Repositories;
use crate::select::Selection;
use crate::{Result, cannot};

const LIB: &str = "lib";
const NEW: &str = "lib~new";
const OLD: &str = "lib~old";

/// The folder of the package `own` is kept.
pub fn install(
    remote: &mut Repositories,
    selection: &Selection,
    own: Option<&PackagePath>,
) -> Result<()> {
    let lib = fs::symlink_metadata(LIB).ok();
    if lib.as_ref().is_some_and(|lib| !lib.is_dir()) {
        return Err(format!("{LIB} is a file or a link, and not a folder."));
    }
    // Either may hold the only copy of the user's own package.
    if let Some(left) = [OLD, NEW].into_iter().find(|path| fs::symlink_metadata(path).is_ok()) {
        return Err(format!(
            "{left} belongs to a sync that has not finished. Take from it what is yours, and \
             delete it."
        ));
    }
    let mut files = Vec::new();
    for (package, release) in selection {
        let found = remote.get(package)?.files(&release.commit, &release.folder);
        let found = found.map_err(|why| format!("Cannot use {package} {}. {why}", release.version));
        let folder = Path::new(NEW).join(package.as_path());
        files.extend(found?.into_iter().map(|(path, bytes)| (folder.join(path), bytes)));
    }
    let mut moves: Vec<(PathBuf, PathBuf)> = Vec::new();
    if let Some(own) = own.filter(|own| fs::symlink_metadata(own.folder()).is_ok()) {
        moves.push((own.folder().into(), Path::new(NEW).join(own.as_path())));
    }
    moves.extend(lib.map(|_| (LIB.into(), OLD.into())));
    moves.push((NEW.into(), LIB.into()));
    fs::create_dir(NEW).map_err(cannot("make", NEW))?;
    replace(&files, &moves)?;
    match Path::new(OLD).exists() {
        true => fs::remove_dir_all(OLD).map_err(cannot("delete", OLD)),
        false => Ok(()),
    }
}

/// Writes the files and makes the moves, or undoes it all.
fn replace(files: &[(PathBuf, Vec<u8>)], moves: &[(PathBuf, PathBuf)]) -> Result<()> {
    let make_parent = |path: &Path| path.parent().map_or(Ok(()), fs::create_dir_all);
    let mut done = 0;
    let written = files.iter().try_for_each(|(path, bytes)| {
        make_parent(path).and_then(|()| fs::write(path, bytes)).map_err(cannot("write", path))
    });
    let outcome = written.and_then(|()| {
        moves.iter().try_for_each(|(from, to)| {
            make_parent(to).and_then(|()| fs::rename(from, to)).map_err(cannot("move", from))?;
            done += 1;
            Ok(())
        })
    });
    if outcome.is_err() {
        for (from, to) in moves[..done].iter().rev() {
            fs::rename(to, from).map_err(cannot("move back", to))?;
        }
        fs::remove_dir_all(NEW).map_err(cannot("delete", NEW))?;
    }
    outcome
}
