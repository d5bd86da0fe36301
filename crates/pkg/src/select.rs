//! Chooses the oldest version of each package that satisfies all who require it.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use crate::Result;
use crate::manifest::Manifest;
use crate::name::PackagePath;
use crate::repository::Repositories;

pub struct Release {
    pub version: Version,
    pub commit: String,
    /// Where the repository keeps the files. After a renaming, that is under the old name.
    pub folder: String,
}

pub type Selection = BTreeMap<PackagePath, Release>;

pub fn select(remote: &mut Repositories, root: &Manifest) -> Result<Selection> {
    let mut selection = Selection::new();
    let mut visited = BTreeSet::new();
    let mut pending = root.requirements.clone();
    while let Some(required) = pending.pop() {
        // The files being worked on stand for any version of their own package.
        if Some(&required.package) == root.package.as_ref() {
            continue;
        }
        let repository = remote.get(&required.package)?;
        let commit = repository.verified_commit(&required)?;
        let (package, version) = (required.package, required.version);
        if !visited.insert((package.clone(), version.clone())) {
            continue;
        }
        let unusable = |why: &str| format!("Cannot use {package} {version}. {why}");
        let manifest = repository.manifest(&commit).map_err(|why| unusable(&why))?;
        let name = manifest.package.ok_or_else(|| unusable("Its futhark.pkg names no package."))?;
        pending.extend(manifest.requirements);
        if selection.get(&package).is_none_or(|chosen| chosen.version < version) {
            selection.insert(package, Release { version, commit, folder: name.folder() });
        }
    }
    let all = || selection.keys().chain(&root.package);
    for (outer, inner) in all().flat_map(|outer| all().map(move |inner| (outer, inner))) {
        if outer != inner && inner.as_path().starts_with(outer.as_path()) {
            return Err(format!("The folder of {inner} would lie inside that of {outer}."));
        }
    }
    Ok(selection)
}
