//! Unicode normalization and grapheme clusters.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::{Encoding, Error, ErrorClass, scrub};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

impl Form {
    pub fn find(name: &[u8]) -> Option<Self> {
        match name {
            b"nfc" => Some(Self::Nfc),
            b"nfd" => Some(Self::Nfd),
            b"nfkc" => Some(Self::Nfkc),
            b"nfkd" => Some(Self::Nfkd),
            _ => None,
        }
    }
}

fn to_string(bytes: &[u8], encoding: Encoding) -> Option<Cow<'_, str>> {
    if encoding.is_utf8() {
        return str::from_utf8(bytes).ok().map(Cow::Borrowed);
    }
    encoding.chars(bytes).map(|(_, code)| code.and_then(char::from_u32)).collect()
}

/// `String#unicode_normalize`. `unicode_normalized?` is whether this changes nothing.
pub fn normalize(bytes: &[u8], encoding: Encoding, form: Form) -> Result<Vec<u8>, Error> {
    if encoding == Encoding::US_ASCII || (encoding == Encoding::UTF_8 && bytes.is_ascii()) {
        return Ok(bytes.to_vec());
    }
    if !encoding.is_unicode() {
        let message = format!("Unicode Normalization not appropriate for {}", encoding.name());
        return Err(Error::new(ErrorClass::Compatibility, message));
    }
    let text = to_string(bytes, encoding).ok_or_else(|| Error::broken(encoding))?;
    let mut out = Vec::with_capacity(bytes.len() + bytes.len() / 2);
    let push = |c: char| _ = encoding.encode(c.into(), &mut out);
    match form {
        Form::Nfc => text.nfc().for_each(push),
        Form::Nfd => text.nfd().for_each(push),
        Form::Nfkc => text.nfkc().for_each(push),
        Form::Nfkd => text.nfkd().for_each(push),
    }
    Ok(out)
}

/// `String#grapheme_clusters`. Outside Unicode they are the characters, and so are broken bytes.
pub fn graphemes(bytes: &[u8], encoding: Encoding) -> Vec<&[u8]> {
    let chars = |bytes| encoding.chars(bytes).map(|(unit, _)| unit);
    if !encoding.is_unicode() {
        return chars(bytes).collect();
    }
    let mut clusters = Vec::with_capacity(bytes.len().min(64));
    for scrub::Chunk { mut valid, broken } in scrub::chunks(bytes, encoding) {
        for cluster in to_string(valid, encoding).unwrap_or_default().graphemes(true) {
            let len_of_chars = || chars(valid).take(cluster.chars().count()).map(<[u8]>::len).sum::<usize>();
            let len = if encoding.is_utf8() { cluster.len() } else { len_of_chars() };
            clusters.extend(valid.split_off(..len));
        }
        clusters.extend(chars(broken));
    }
    clusters
}
