//! Errors and warnings about a program, and their rendering with source excerpts.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{FileId, Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first label is where the fault is; the others explain it.
    pub labels: Vec<Label>,
    pub help: Vec<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let labels = vec![Label { span, text: String::new() }];
        Self { severity: Severity::Error, message: message.into(), labels, help: Vec::new() }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub fn note(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Note, ..Self::error(span, message) }
    }

    /// Sets the text under the main span.
    pub fn here(mut self, text: impl Into<String>) -> Self {
        self.labels[0].text = text.into();
        self
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }

    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut files: Vec<FileId> = Vec::new();
        for label in &self.labels {
            if !files.contains(&label.span.file) {
                files.push(label.span.file);
            }
        }
        let snippets = files.into_iter().map(|id| {
            let file = sources.file(id);
            let labels = self.labels.iter().enumerate().filter(|(_, label)| label.span.file == id);
            Snippet::source(&file.text).path(&file.path).annotations(labels.map(|(n, label)| {
                let kind = if n == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(label.span.start as usize..label.span.end as usize)
                    .label((!label.text.is_empty()).then_some(label.text.as_str()))
            }))
        });
        let group = Group::with_title(level.primary_title(&self.message))
            .elements(snippets)
            .elements(self.help.iter().map(|text| Level::HELP.message(text)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}
