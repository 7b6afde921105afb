//! The text to search, with what is known of its encoding.

use lazuli_text::{Encoding, Validity};

/// Bytes whose validity is known, so that no engine has to check it again.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) encoding: Encoding,
    /// Never `Unknown`.
    pub(crate) validity: Validity,
}

impl<'a> Subject<'a> {
    /// Scans `bytes` once. The subject can then be searched any number of times.
    pub fn new(bytes: &'a [u8], encoding: Encoding) -> Self {
        Self { bytes, encoding, validity: encoding.validity(bytes) }
    }

    /// Uses a string's cached validity, and scans only if that is `Unknown`.
    ///
    /// # Safety
    ///
    /// If `validity` is `Valid`, `bytes` must be well formed in `encoding`: PCRE2 reads past a truncated character.
    #[inline]
    pub unsafe fn with_validity(bytes: &'a [u8], encoding: Encoding, validity: Validity) -> Self {
        match validity {
            Validity::Unknown => Self::new(bytes, encoding),
            _ => Self { bytes, encoding, validity },
        }
    }

    /// Whether the subject is UTF-8 with `at` inside a character.
    #[inline]
    pub(crate) fn splits_utf8(self, at: usize) -> bool {
        at > 0 && self.bytes.get(at).is_some_and(|byte| byte & 0xC0 == 0x80) && self.encoding.is_utf8()
    }

    /// The start of the character that holds byte `at`.
    pub(crate) fn char_start(self, at: usize) -> usize {
        if self.validity == Validity::Ascii { at } else { self.encoding.char_start(self.bytes, at) }
    }

    /// The start of the character that ends at `at`.
    pub(crate) fn previous(self, at: usize) -> Option<usize> {
        Some(self.char_start(at.checked_sub(1)?))
    }

    /// The code of the character at `at`, and the offset after it.
    #[inline]
    pub(crate) fn next(self, at: usize) -> Option<(u32, usize)> {
        let byte = *self.bytes.get(at)?;
        if self.validity == Validity::Ascii {
            return Some((byte.into(), at + 1));
        }
        self.encoding.decode(&self.bytes[at..]).map(|(code, len)| (code, at + len))
    }
}
