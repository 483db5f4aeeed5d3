//! Diagnostics as a person reads them: the place, the source line and the remedy.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use portcullis::parse::{Disk, Files};
use portcullis_format::stage::{Diagnostic, Place, Severity};
use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

/// So many messages with the same words are shown in full; the rest are listed by line.
const SHOWN_IN_FULL: usize = 3;
/// So many different messages of one stage are shown.
const KINDS_SHOWN: usize = 40;
/// So many repeats are listed by line.
const LISTED: usize = 30;
/// So many bytes of a line are quoted on either side of the place.
const QUOTED: usize = 400;

#[derive(Default)]
pub struct Messages {
    /// The folder that places are relative to. Without one the sources are not at hand, and nothing is quoted.
    folder: Option<PathBuf>,
    sources: HashMap<String, Vec<u8>>,
}

/// `text` with no character that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() && letter != '\t' { '\u{fffd}' } else { letter }).collect()
}

/// In the order in which each message first appears.
fn grouped_by_message(diagnostics: &[Diagnostic]) -> Vec<Vec<&Diagnostic>> {
    let mut groups: Vec<Vec<&Diagnostic>> = Vec::new();
    let mut group_of_message = HashMap::new();
    for diagnostic in diagnostics {
        let index = *group_of_message.entry(&diagnostic.message).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(diagnostic);
    }
    groups
}

impl Messages {
    pub fn quoting(folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), sources: HashMap::new() }
    }

    /// `diagnostic` with its file named from the working folder, so that an editor can open it.
    pub fn locate(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut located = diagnostic.clone();
        if let Some((folder, place)) = self.folder.as_ref().zip(located.place.as_mut()) {
            place.file = folder.join(&place.file).to_string_lossy().into_owned();
        }
        located
    }

    pub fn print(&mut self, diagnostics: &[Diagnostic]) {
        let mut alike = grouped_by_message(diagnostics);
        let unshown: usize = alike.iter().skip(KINDS_SHOWN).map(Vec::len).sum();
        let summary =
            Diagnostic::note(format!("{unshown} more messages are not shown")).remedy("--json lists them all");
        if unshown > 0 {
            alike.truncate(KINDS_SHOWN);
            alike.push(vec![&summary]);
        }
        for group in alike {
            let (shown, rest) = group.split_at(group.len().min(SHOWN_IN_FULL));
            for (index, diagnostic) in shown.iter().enumerate() {
                let text = self.render(diagnostic, if index + 1 == shown.len() { rest } else { &[] });
                let _ = writeln!(anstream::stderr(), "{text}\n");
            }
        }
    }

    fn render(&mut self, diagnostic: &Diagnostic, repeats: &[&Diagnostic]) -> String {
        let level = match diagnostic.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(printable(&diagnostic.message)));
        if let Some(place) = &diagnostic.place {
            let file = printable(&place.file);
            let line = place.line as usize;
            group = match self.quote(place) {
                Some((text, span)) => group.element(
                    Snippet::source(text)
                        .path(file)
                        .line_start(line)
                        .fold(false)
                        .annotation(AnnotationKind::Primary.span(span)),
                ),
                None => group.element(Origin::path(file).line(line)),
            };
        }
        if let Some(remedy) = &diagnostic.remedy {
            group = group.element(Level::HELP.message(printable(remedy)));
        }
        if !repeats.is_empty() {
            let file = diagnostic.place.as_ref().map(|place| &place.file);
            let short =
                |place: &Place| if Some(&place.file) == file { place.line.to_string() } else { place.to_string() };
            let lines: Vec<_> = repeats.iter().take(LISTED).flat_map(|repeat| &repeat.place).map(short).collect();
            let at = if lines.is_empty() { String::new() } else { format!(", at line {}", lines.join(", ")) };
            let cut = if repeats.len() > LISTED { ", ... (--json lists them all)" } else { "" };
            group =
                group.element(Level::NOTE.message(printable(&format!("{} more like this{at}{cut}", repeats.len()))));
        }
        Renderer::styled().render(&[group])
    }

    /// The line at `place`, and the part of it to underline.
    fn quote(&mut self, place: &Place) -> Option<(String, std::ops::Range<usize>)> {
        self.folder.as_ref()?;
        let source = self.sources.entry(place.file.clone()).or_insert_with(|| {
            let mut bytes = Vec::new();
            let _ = Disk.open(place.file.as_ref()).and_then(|mut file| file.read_to_end(&mut bytes));
            bytes
        });
        let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
        let mut lines = source.split(|&byte| byte == b'\n').skip(place.line.checked_sub(1)? as usize);
        let mut line = lines.next()?.trim_ascii_end();
        // A brace alone does not say which brush or entity is meant.
        let mut opening = "";
        if place.column.is_none() && line.trim_ascii_start() == b"{" {
            opening = "{\n";
            line = lines.next()?.trim_ascii_end();
        }
        let start = place.column.map_or(line.len() - line.trim_ascii_start().len(), |column| column as usize - 1);
        let (before, after) = line.split_at(start.min(line.len()));
        let before = printable(&String::from_utf8_lossy(&before[before.len().saturating_sub(QUOTED)..]));
        let after = printable(&String::from_utf8_lossy(&after[..after.len().min(QUOTED)]));
        let length = place.column.and_then(|_| after.find([' ', '\t'])).unwrap_or(after.len());
        let span = if opening.is_empty() { before.len()..before.len() + length } else { 0..1 };
        Some((format!("{opening}{before}{after}"), span)).filter(|(text, _)| !text.is_empty())
    }
}
