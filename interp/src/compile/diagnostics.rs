//! What the parser has to say: errors with the source marked, warnings, and the source's encoding.

use std::fmt::Write;

use ruby_prism::ParseResult;

use super::{Error, Options, Warning};
use crate::Encoding;

const CONTEXT_LINES: usize = 2;
const MAX_ERRORS: usize = 10;
const MAX_WIDTH: usize = 160;

/// Prism's bindings do not tell a warning's level. These parts of messages mark those shown without `-w`.
const SHOWN_BY_DEFAULT: &[&str] = &[
    "is duplicated and overwritten",
    "in condition",
    "literal in flip-flop",
    "END in method",
    "is too big for a number variable",
    "in the middle of the line",
    "shebang line ending",
    "... at EOL",
    "invalid character syntax",
];

pub(super) fn warnings(parsed: &ParseResult) -> Vec<Warning> {
    let describe = |warning: ruby_prism::Diagnostic| {
        let message = String::from_utf8_lossy(warning.message()).into_owned();
        let is_mild_literal = message.starts_with("literal in condition") || message.starts_with("symbol literal");
        let is_verbose = is_mild_literal || !SHOWN_BY_DEFAULT.iter().any(|part| message.contains(part));
        Warning { line: warning.location().start_line(), message, is_verbose }
    };
    parsed.warnings().map(describe).collect()
}

pub(super) fn syntax_error(parsed: &ParseResult, options: &Options) -> Error {
    let mut errors: Vec<_> = parsed.errors().collect();
    errors.sort_by_key(|error| error.location().start());
    let lines: Vec<_> =
        parsed.source().strip_suffix(b"\n").unwrap_or(parsed.source()).split(|&byte| byte == b'\n').collect();
    let index_of = |line: i32| (line.saturating_sub(options.line).max(0) as usize).min(lines.len() - 1);
    let first_line = errors.first().map_or(options.line, |error| error.location().start_line());
    let plural = if errors.len() > 1 { "s" } else { "" };
    let mut message = format!("{}:{first_line}: syntax error{plural} found\n", options.path);
    errors.truncate(MAX_ERRORS);

    let marked: Vec<_> = errors.iter().map(|error| index_of(error.location().start_line())).collect();
    let is_near = |index: usize| marked.iter().any(|at| at.abs_diff(index) <= CONTEXT_LINES);
    let shown: Vec<_> = (0..lines.len()).filter(|&index| is_near(index)).collect();
    let number_of = |index: usize| i64::from(options.line) + index as i64;
    let width = shown.last().map_or(1, |&last| number_of(last).to_string().len());
    for index in shown {
        let text: String = String::from_utf8_lossy(lines[index]).trim_end().chars().take(MAX_WIDTH).collect();
        let arrow = if marked.contains(&index) { '>' } else { ' ' };
        _ = writeln!(message, "{arrow} {:width$} | {text}", number_of(index));
        for (error, _) in errors.iter().zip(&marked).filter(|(_, at)| **at == index) {
            let location = error.location();
            let is_past_end = i64::from(location.start_line()) > number_of(index);
            let column = if is_past_end { usize::MAX } else { location.start_column() as usize };
            let (before, after) = lines[index].split_at(column.min(lines[index].len()));
            let columns = |bytes: &[u8]| String::from_utf8_lossy(bytes).chars().count().min(MAX_WIDTH);
            let tildes = "~".repeat(columns(&after[..location.as_slice().len().min(after.len())]).saturating_sub(1));
            let (indent, what) = (" ".repeat(columns(before)), String::from_utf8_lossy(error.message()));
            _ = writeln!(message, "  {:width$} | {indent}^{tildes} {what}", "");
        }
    }
    Error { message, is_encoding: false }
}

/// The encoding that a magic comment on the first line, or after a shebang, names.
pub(super) fn source_encoding(text: &[u8]) -> Result<Option<Encoding>, Error> {
    let (has_bom, text) = text.strip_prefix(b"\xEF\xBB\xBF").map_or((false, text), |rest| (true, rest));
    let line = text.split(|&byte| byte == b'\n').nth(usize::from(text.starts_with(b"#!"))).unwrap_or_default();
    let named = line.trim_ascii_start().strip_prefix(b"#").and_then(|comment| {
        let comment = String::from_utf8_lossy(comment);
        comment.to_ascii_lowercase().match_indices("coding").find_map(|(at, word)| {
            let rest = comment[at + word.len()..].trim_start().strip_prefix([':', '='])?.trim_start();
            rest.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it)).next().map(String::from)
        })
    });
    let Some(name) = named.filter(|name| !name.is_empty()) else { return Ok(has_bom.then_some(Encoding::UTF_8)) };
    let bare = ["-unix", "-dos", "-mac"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
    let message = match Encoding::find(name.as_bytes()).or(Encoding::find(bare.as_bytes())) {
        Some(encoding) if encoding.is_ascii_compatible() => return Ok(Some(encoding)),
        Some(encoding) => format!("{} is not ASCII compatible", encoding.name()),
        None => format!("unknown or invalid encoding in the magic comment: {name}"),
    };
    Err(Error { message, is_encoding: true })
}
