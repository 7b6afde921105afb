//! Reading and replacing parts of a string.

use std::ops::Range;

use lazuli_interp::{Cx, Result, Str, Validity, Value, methods};

use super::position::{Extent, Unit};
use crate::text::checks::common_encoding;

/// Puts `new` in place of whole characters of `text`, which must be writable.
pub fn replace_range(cx: &mut Cx, text: Str, range: Range<usize>, new: Str) -> Result<Str> {
    let encoding = common_encoding(cx, text, new)?;
    let validities = (text.validity(), new.validity());
    text.splice(cx, range, new.bytes());
    text.set_encoding(encoding);
    match validities {
        (Validity::Ascii, Validity::Ascii) => text.set_validity(Validity::Ascii),
        (Validity::Ascii | Validity::Valid, Validity::Valid) if !new.is_empty() => text.set_validity(Validity::Valid),
        _ => {}
    }
    Ok(text)
}

#[methods("String")]
impl Slice {
    #[method("[]", "slice", intrinsic = StringAt)]
    pub fn at(cx: &mut Cx, this: Str, index: Value, count: Option<Value>) -> Result<Option<Str>> {
        let extent = Extent::new(cx, index, count)?;
        Ok(extent.find(cx, this, Unit::Char).map(|range| this.substring(cx, range)))
    }
}
