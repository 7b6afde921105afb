//! The steps of `each_line`.

use lazuli_interp::{Cx, Result, Str, Value, methods};

use super::search::find_bytes;
use super::snapshot;
use super::trim::{without_last, without_newline};
use crate::text::checks::common_encoding;
use crate::text::encoding::transcode;

fn newline(cx: &Cx, text: Str) -> Str {
    let mut bytes = Vec::new();
    text.encoding().encode_ascii(b"\n", &mut bytes);
    cx.string_in(&bytes, text.encoding())
}

fn is_newline(cx: &Cx, separator: Str) -> bool {
    separator.encoding().decode(separator.as_bytes(cx)) == Some((0x0A, separator.len()))
}

/// The offset after the LF or CRLF at `start`.
fn after_newline(cx: &Cx, text: Str, start: usize) -> Option<usize> {
    let after = |at: usize, expected: u8| {
        text.encoding()
            .decode(&text.as_bytes(cx)[at..])
            .filter(|&(code, _)| code == expected.into())
            .map(|(_, len)| at + len)
    };
    after(after(start, b'\r').unwrap_or(start), b'\n')
}

/// The offset after the first two newlines in a row.
fn paragraph_end(cx: &mut Cx, text: Str, mut from: usize) -> Result<Option<usize>> {
    let newline = newline(cx, text);
    while let Some(at) = find_bytes(cx, text, newline, from)? {
        from = at + newline.len();
        if let Some(end) = after_newline(cx, text, from) {
            return Ok(Some(end));
        }
    }
    Ok(None)
}

/// An empty separator stands for blank lines. The offsets come from the loop in `iterate.rb`.
#[methods("String")]
impl Lines {
    /// Checks and converts the separator, once.
    #[method(primitive)]
    fn line_separator(cx: &mut Cx, this: Str, given: Value) -> Result<Str> {
        let separator = cx.to_str(given)?;
        if is_newline(cx, separator) && !this.encoding().is_ascii_compatible() {
            return transcode(cx, cx.string("\n"), this.encoding());
        }
        common_encoding(cx, this, separator)?;
        Ok(snapshot(cx, separator))
    }

    /// Where the line after the one at `start` begins.
    #[method(primitive)]
    fn next_line(cx: &mut Cx, this: Str, start: i64, separator: Str) -> Result<usize> {
        let next = if this.encoding().is_dummy() {
            None
        } else if separator.is_empty() {
            std::iter::successors(paragraph_end(cx, this, start as usize)?, |&at| after_newline(cx, this, at)).last()
        } else {
            find_bytes(cx, this, separator, start as usize)?.map(|at| at + separator.len())
        };
        Ok(next.unwrap_or(this.len()))
    }

    #[method(primitive)]
    fn line(cx: &mut Cx, this: Str, start: i64, next: i64, separator: Str, chomps: bool) -> Result<Str> {
        let (start, next) = (start as usize, next as usize);
        let end = match () {
            () if separator.is_empty() => paragraph_end(cx, this, start)?.and_then(|end| match chomps {
                true => without_newline(cx, this, without_newline(cx, this, end)?),
                false => Some(end),
            }),
            () if !chomps || !this.as_bytes(cx)[start..next].ends_with(separator.as_bytes(cx)) => None,
            () if is_newline(cx, separator) => {
                without_last(cx, this, next - separator.len(), b'\r').or(Some(next - separator.len()))
            }
            () => Some(next - separator.len()),
        };
        Ok(this.substring(cx, start..end.unwrap_or(next).max(start)))
    }
}
