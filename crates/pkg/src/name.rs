//! Package paths and versions.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use semver::Version;

use crate::Result;

/// `github.com/user/name`, or `github.com/user/name@2`. As a path, it never leaves its parent.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackagePath(String);

impl PackagePath {
    pub fn as_path(&self) -> &Path {
        Path::new(&self.0)
    }

    pub fn folder(&self) -> String {
        format!("lib/{self}")
    }

    /// Without the major version.
    pub fn repository(&self) -> &str {
        self.split().0
    }

    /// Major versions 0 and 1 need no `@`.
    pub fn covers(&self, version: &Version) -> bool {
        self.split().1.map_or(version.major <= 1, |major| version.major == major)
    }

    fn split(&self) -> (&str, Option<u64>) {
        let parts = self.0.rsplit_once('@');
        let parts = parts.and_then(|(repository, major)| Some((repository, major.parse().ok()?)));
        parts.map_or((&self.0, None), |(repository, major)| (repository, Some(major)))
    }
}

/// Whether a file or folder of this name stays in its parent, and means nothing to `git`.
pub fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.eq_ignore_ascii_case(".git")
}

impl FromStr for PackagePath {
    type Err = String;

    fn from_str(text: &str) -> Result<PackagePath> {
        if let Some((scheme, _)) = text.split_once("://") {
            return Err(format!("Write the package path `{text}` without `{scheme}://`."));
        }
        let path = PackagePath(text.trim_end_matches('/').into());
        let allowed = |letter: char| letter.is_ascii_alphanumeric() || "/-_.~:".contains(letter);
        if !path.repository().chars().all(allowed) || !path.0.split('/').all(is_plain_name) {
            return Err(format!("`{text}` is not a package path, such as github.com/user/name."));
        }
        Ok(path)
    }
}

impl fmt::Display for PackagePath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn parse_version(text: &str) -> Result<Version> {
    Version::parse(text).map_err(|_| format!("`{text}` is not a version, such as 1.0.0."))
}

/// The commit that a version of the form `0.0.0-yyyymmddhhmmss+commit` stands for.
pub fn named_commit(version: &Version) -> Option<&str> {
    let unreleased = (version.major, version.minor, version.patch) == (0, 0, 0);
    Some(version.build.as_str()).filter(|commit| unreleased && is_hash(commit))
}

pub fn is_hash(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|digit| digit.is_ascii_hexdigit())
}
