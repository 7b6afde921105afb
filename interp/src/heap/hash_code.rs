//! What makes two keys of a Hash the same: their codes, and `eql?`.
//!
//! A key's code is a scrambling of what its `hash` returns, since a script's own `hash` may vary in a few bits only. Plain
//! keys get their codes without a call, and their `hash` undoes the scrambling. So an object that answers `hash` and
//! `eql?` as a String or a Symbol does finds the entry of one. The lowest bit of a code means nothing.

use std::cell::Cell;
use std::hash::BuildHasher;

use super::{ClassKey, Kind};
use crate::{Cx, Extension, Result, Str, Trace, Value, sym};

/// An odd factor, and its inverse modulo 2^64.
const SCRAMBLE: u64 = 0x9E37_79B9_7F4A_7C15;
const UNSCRAMBLE: u64 = 0xF1DE_83E1_9937_733D;
const _: () = assert!(SCRAMBLE.wrapping_mul(UNSCRAMBLE) == 1);

/// Permutes the upper 63 bits of a word, and clears the lowest. The inverse factor gives the inverse permutation.
#[inline]
fn permute(word: u64, factor: u64) -> u64 {
    let fold = |word: u64| (word ^ word >> 32) & !1;
    fold(fold(word).wrapping_mul(factor))
}

const RECENT_KEY_SETS: usize = 256;
const LONGEST_RECENT_KEY: usize = 64;

/// The frozen copies of String keys that were last made, with their codes: the newer of each pair first. Many Hashes with
/// the same keys share them this way, without the cost of interning every key of a large one.
#[derive(Trace)]
struct RecentKeys(Vec<Cell<Option<(u64, Str)>>>);

impl Default for RecentKeys {
    fn default() -> RecentKeys {
        RecentKeys(vec![Cell::new(None); 2 * RECENT_KEY_SETS])
    }
}

impl Extension for RecentKeys {}

/// The two Float zeros are the only immediates that are `eql?` but not identical.
#[inline]
pub(super) fn other_zero(key: Value) -> Option<Value> {
    const SIGN: u64 = Value::FLOAT_ZERO.bits() ^ Value::NEGATIVE_ZERO.bits();
    if key.bits() | SIGN != Value::FLOAT_ZERO.bits() | SIGN {
        return None;
    }
    Some(if key == Value::FLOAT_ZERO { Value::NEGATIVE_ZERO } else { Value::FLOAT_ZERO })
}

impl Cx {
    /// Mixes a word with this VM's seed.
    #[inline]
    pub fn hash_word(&self, word: u64) -> u64 {
        self.hasher.hash_one(word)
    }

    /// A Symbol's code comes from its text, since one that dies comes back with another number.
    #[inline(always)]
    pub(super) fn immediate_hash_code(&self, key: Value) -> u64 {
        match key.as_symbol() {
            Some(name) => self.symbols.entry(name).hash_code,
            None if key == Value::NEGATIVE_ZERO => self.hash_word(Value::FLOAT_ZERO.bits()),
            None => self.hash_word(key.bits()),
        }
    }

    /// The hash code of a key that needs no method call: an immediate, a number or a String of any class.
    #[inline]
    pub fn plain_hash_code(&self, key: Value) -> Option<u64> {
        match key.kind() {
            Kind::Immediate => Some(self.immediate_hash_code(key)),
            Kind::String => key.as_str().map(|it| it.hash_code(self)),
            Kind::Float => key.as_float().map(|number| self.hash_word(number.to_bits())),
            Kind::Bignum => key.as_bignum().map(|number| self.hasher.hash_one(number)),
            _ => None,
        }
    }

    #[inline]
    pub fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        std::hash::Hasher::write(&mut hasher, bytes);
        std::hash::Hasher::finish(&hasher)
    }

    /// What `hash` returns for a key with this code.
    pub fn hash_from_code(&self, code: u64) -> Value {
        Value::fixnum((permute(code, UNSCRAMBLE) ^ self.hash_word(0)) as i64 >> 1)
    }

    /// The frozen String that a Hash stores for a key that is not frozen.
    pub(super) fn string_key(&self, text: Str, code: u64) -> Str {
        if text.len() > LONGEST_RECENT_KEY {
            return text.as_key(self);
        }
        let pair = &self.state::<RecentKeys>().0[(code >> 1) as usize % RECENT_KEY_SETS * 2..][..2];
        for (known_code, known) in pair.iter().filter_map(Cell::get) {
            if known_code == code && known.encoding() == text.encoding() && known.equals(text) && !text.is_chilled() {
                return known;
            }
        }
        let key = text.as_key(self);
        if pair[0].get().is_none_or(|(_, newest)| newest != key) {
            pair[1].set(pair[0].replace(Some((code, key))));
        }
        key
    }

    /// The hash code of any key.
    #[inline]
    pub fn hash_code(&mut self, key: Value) -> Result<u64> {
        match self.plain_hash_code(key) {
            Some(code) => Ok(code),
            None => self.call_hash(key),
        }
    }

    fn call_hash(&mut self, key: Value) -> Result<u64> {
        let code = self.call(key, sym::HASH, &[])?;
        let code = self.to_integer(code)?;
        Ok(if code.is_fixnum() {
            permute(code.bits() ^ self.hash_word(0), SCRAMBLE)
        } else {
            self.plain_hash_code(code).unwrap_or_default()
        })
    }

    /// Ruby's `eql?`, with identity first.
    #[inline]
    pub fn is_eql(&mut self, left: Value, right: Value) -> Result<bool> {
        if left == right {
            return Ok(true);
        }
        match (left.class_key(), right.as_str()) {
            _ if !left.is_cell() => Ok(other_zero(left) == Some(right)),
            (ClassKey::STRING, Some(right)) => Ok(left.as_str().is_some_and(|left| left.equals(right))),
            _ => Ok(self.call(left, sym::EQL, &[right])?.is_truthy()),
        }
    }
}
