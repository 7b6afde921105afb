//! What makes two keys of a Hash the same: their codes, and `eql?`.

use std::hash::BuildHasher;

use super::{ClassKey, Kind};
use crate::{Cx, Result, Value, sym};

impl Cx {
    /// Mixes a word with this VM's seed.
    #[inline]
    pub fn hash_word(&self, word: u64) -> u64 {
        self.hasher.hash_one(word)
    }

    /// The hash code of a key that needs no method call: an immediate, a number or a String.
    #[inline]
    pub fn plain_hash_code(&self, key: Value) -> Option<u64> {
        match key.kind() {
            Kind::Immediate => Some(self.hash_word(key.bits())),
            Kind::String if key.class_key() == ClassKey::STRING => key.as_str().map(|it| self.hash_bytes(it.bytes())),
            Kind::Float => key.as_float().map(|number| self.hash_word(number.to_bits())),
            Kind::Bignum => key.as_bignum().map(|number| self.hasher.hash_one(number)),
            _ => None,
        }
    }

    /// Like `plain_hash_code`, for a code that may outlast the key: a Symbol that dies comes back with another number.
    #[inline]
    pub fn lasting_hash_code(&self, key: Value) -> Option<u64> {
        key.as_symbol().map(|name| self.symbols.entry(name).hash_code).or_else(|| self.plain_hash_code(key))
    }

    #[inline]
    pub fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        std::hash::Hasher::write(&mut hasher, bytes);
        std::hash::Hasher::finish(&hasher)
    }

    /// The hash code of any key. For a plain String, `hash` must return this code shifted right by one.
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
        Ok(match (code.as_fixnum(), key.kind()) {
            (Some(_), Kind::String) => code.bits(),
            _ => self.plain_hash_code(code).unwrap_or_default(),
        })
    }

    /// Ruby's `eql?`, with identity first.
    #[inline]
    pub fn is_eql(&mut self, left: Value, right: Value) -> Result<bool> {
        if left == right {
            return Ok(true);
        }
        match (left.class_key(), right.as_str()) {
            _ if !left.is_cell() => Ok(false),
            (ClassKey::STRING, Some(right)) => Ok(left.as_str().is_some_and(|left| left.equals(right))),
            _ => Ok(self.call(left, sym::EQL, &[right])?.is_truthy()),
        }
    }
}
