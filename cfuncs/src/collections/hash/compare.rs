//! Comparing, hashing and showing whole Hashes.

use lazuli_interp::{Cx, Hash, Result, Str, Sym, Value, methods, sym};

use super::while_iterating;
use crate::base::guard_recursion;
use crate::collections::contents::{Listing, digest, hash_contents};

type Matcher = fn(&mut Cx, Value, Value) -> Result<bool>;

fn is_within(cx: &mut Cx, part: Hash, whole: Hash, matches: Matcher) -> Result<bool> {
    for (key, value) in part.iter() {
        if !whole.get(cx, key)?.map_or(Ok(false), |other| matches(cx, value, other))? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_same(cx: &mut Cx, name: Sym, this: Hash, other: Value, matches: Matcher) -> Result<bool> {
    let Some(other) = other.as_hash() else {
        return Ok(cx.responds_to(other, sym::TO_HASH, false)? && matches(cx, other, this.value())?);
    };
    if this.len() != other.len() || this.is_empty() || this == other {
        return Ok(this.len() == other.len());
    }
    Ok(this.compares_by_identity() == other.compares_by_identity()
        && guard_recursion(cx, name, this.value(), other.value(), |cx, is_recursive| {
            Ok(is_recursive || is_within(cx, this, other, matches)?)
        })?)
}

/// A Symbol as it is written before the colon of `key: value`.
fn label(cx: &mut Cx, name: Sym) -> Result<Str> {
    let (shown, text) = (cx.call_original(name.value(), sym::INSPECT, &[])?, cx.symbol_string(name));
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let is_bare = shown.as_str().is_some_and(|shown| shown.as_bytes(cx).get(1) != Some(&b'"'))
        && text.as_bytes(cx).first().is_some_and(is_word)
        && text.as_bytes(cx).last() != Some(&b'=');
    if is_bare { Ok(text) } else { cx.call_original(text.value(), sym::INSPECT, &[]).and_then(|it| cx.to_s(it)) }
}

fn list_entries(cx: &mut Cx, hash: Hash, listing: &mut Listing) -> Result<()> {
    for (index, (key, value)) in hash.iter().enumerate() {
        listing.mark(cx, if index > 0 { ", " } else { "" });
        match key.as_symbol() {
            Some(name) => label(cx, name).and_then(|label| listing.add(cx, label))?,
            None => listing.show(cx, key)?,
        }
        listing.mark(cx, if key.as_symbol().is_some() { ": " } else { " => " });
        listing.show(cx, value)?;
    }
    Ok(())
}

#[methods("Hash")]
impl Comparing {
    #[method("==")]
    fn equals(cx: &mut Cx, this: Hash, other: Value) -> Result<bool> {
        is_same(cx, sym::EQUAL, this, other, Cx::is_equal)
    }

    #[method("eql?")]
    fn is_eql(cx: &mut Cx, this: Hash, other: Value) -> Result<bool> {
        is_same(cx, sym::EQL, this, other, Cx::is_eql)
    }

    #[method("<=")]
    fn is_subset(cx: &mut Cx, this: Hash, other: Hash) -> Result<bool> {
        Ok(this.len() <= other.len() && is_within(cx, this, other, Cx::is_equal)?)
    }

    #[method("<")]
    fn is_proper_subset(cx: &mut Cx, this: Hash, other: Hash) -> Result<bool> {
        Ok(this.len() < other.len() && is_within(cx, this, other, Cx::is_equal)?)
    }

    #[method(">=")]
    fn is_superset(cx: &mut Cx, this: Hash, other: Hash) -> Result<bool> {
        Self::is_subset(cx, other, this)
    }

    #[method(">")]
    fn is_proper_superset(cx: &mut Cx, this: Hash, other: Hash) -> Result<bool> {
        Self::is_proper_subset(cx, other, this)
    }

    /// A sum, since the order of the entries does not count.
    #[method]
    fn hash(cx: &mut Cx, this: Hash) -> Result<i64> {
        hash_contents(cx, this.value(), false, |cx| {
            this.iter().try_fold(cx.hash_word(!(this.len() as u64)), |sum, (key, value)| {
                Ok(sum.wrapping_add(digest(cx, 0, [key, value].into_iter())?))
            })
        })
    }

    #[method("inspect", "to_s")]
    fn inspect(cx: &mut Cx, this: Hash) -> Result<Str> {
        guard_recursion(cx, sym::INSPECT, this.value(), Value::NIL, |cx, is_recursive| {
            let mut listing = Listing::new(cx, if is_recursive { "{..." } else { "{" });
            if !is_recursive {
                while_iterating(this, || list_entries(cx, this, &mut listing))?;
            }
            Ok(listing.close(cx, "}"))
        })
    }
}
