//! What the checker makes of attributes. The later stages give most of them their meanings.

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{Attr, Name};

use crate::checker::Checker;
use crate::scope::nearest;

const KNOWN: &str = "blank bound break flattening incremental_flattening inline noinline opaque \
    param prop scratch sequential sequential_inner sequential_outer stripmine trace unroll unsafe warn";

impl Checker<'_> {
    /// An unknown attribute is ignored, since it may be meant for another tool, unless it looks
    /// like a slip of the pen.
    pub fn note_attribute(&mut self, attr: &Attr, span: Span) {
        let (Attr::Name(name) | Attr::Compound(name, _)) = attr else { return };
        if *attr == Attr::Compound("warn".into(), vec![Attr::Name("safety_checks".into())]) {
            self.watched.push(span);
        }
        if self.trusted || KNOWN.split(' ').any(|known| known == name) {
            return;
        }
        let known: Vec<Name> = KNOWN.split(' ').map(Name::from).collect();
        if let Some(meant) = nearest(name, known.iter()) {
            let start = Span { end: span.start, ..span };
            let warning =
                Diagnostic::warning(start, format!("the attribute `{name}` has no effect"));
            self.warn(warning.help(format!("did you mean `{meant}`?")));
        }
    }
}
