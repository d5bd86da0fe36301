//! A profile as a web page, with the source shaded by the time spent on each line.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Centre, total};
use crate::files;

pub(super) fn render(title: &str, summary: &str, centres: &[Centre]) -> String {
    let (title, summary) = (escape(title), escape(summary));
    let mut page = format!(
        "<!doctype html>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<h1>{title}</h1>\n\
         <pre>{summary}</pre>\n"
    );
    for (file, shares) in shares(centres) {
        let path = Path::new(file);
        let source = files::has_extension(path, "fut").then(|| files::read_text(path));
        let Some(Ok(source)) = source else { continue };
        page += &format!("<h2>{}</h2>\n<pre>\n", escape(file));
        for (number, line) in (1..).zip(source.lines().map(escape)) {
            page += &match shares.get(&number) {
                None => format!("{:6} {number:5}  {line}\n", ""),
                Some(share) => format!(
                    "<span style=\"background: rgb(255 120 0 / {:.2})\">{:5.1}% {number:5}  {line}</span>\n",
                    0.1 + 0.6 * share,
                    100.0 * share
                ),
            };
        }
        page += "</pre>\n";
    }
    page
}

/// Of the time, by file and line. A chain of positions counts for each of them.
fn shares<'a>(centres: &[Centre<'a>]) -> BTreeMap<&'a str, BTreeMap<usize, f64>> {
    let (total, mut shares) = (total(centres), BTreeMap::<_, BTreeMap<_, _>>::new());
    for centre in centres {
        let mut lines: Vec<(&str, usize)> =
            centre.provenance.split("->").filter_map(line_of).collect();
        lines.sort();
        lines.dedup();
        for (file, line) in lines {
            *shares.entry(file).or_default().entry(line).or_default() +=
                centre.microseconds / total;
        }
    }
    shares
}

/// From `file:line`, and whatever follows.
fn line_of(position: &str) -> Option<(&str, usize)> {
    let (file, rest) = position.trim().split_once(':')?;
    Some((file, rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
