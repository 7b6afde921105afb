//! Reading a Hash.

use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Array, Core, Cx, Hash, Proc, Result, Value, methods, sym};

use super::empty_like;
use crate::collections::contents::dig_further;

fn position_of(position: Value) -> usize {
    position.as_fixnum().unwrap_or(0) as usize
}

fn find_value(cx: &mut Cx, hash: Hash, wanted: Value) -> Result<Option<(Value, Value)>> {
    for (key, value) in hash.iter() {
        if cx.is_equal(value, wanted)? {
            return Ok(Some((key, value)));
        }
    }
    Ok(None)
}

/// None if looking `key` up would call a method.
#[inline(always)]
fn find_plainly(cx: &mut Cx, hash: Hash, key: Value) -> Option<Option<Value>> {
    if !key.is_cell() {
        return Some(hash.get_immediate(cx, key));
    }
    match key.as_str().filter(|_| key.class_key() == ClassKey::STRING) {
        Some(text) => Some(hash.get_string(cx, text)),
        None => hash.compares_by_identity().then(|| hash.get(cx, key).unwrap_or_default()),
    }
}

#[methods("Hash")]
impl Access {
    #[method("[]", intrinsic = HashAt)]
    #[method("lookup_or_default", primitive)]
    fn at(cx: &mut Cx, this: Hash, key: Value) -> Result<Value> {
        match this.get(cx, key)? {
            Some(value) => Ok(value),
            None if cx.is_builtin_method(cx.lookup_class(this.value()), sym::DEFAULT) => {
                Self::default(cx, this, Some(key))
            }
            None => cx.call(this.value(), sym::DEFAULT, &[key]),
        }
    }

    /// Compiled code has seen that `default` is the builtin.
    #[fast_path(at, pure)]
    fn hash_at(cx: &mut Cx, this: Hash, key: Value) -> Option<Value> {
        find_plainly(cx, this, key)?.or_else(|| (!this.has_default_proc()).then(|| this.default()))
    }

    /// The value for `key`, or else `fallback`.
    #[method(primitive, intrinsic = HashLookup)]
    fn lookup(cx: &mut Cx, this: Hash, key: Value, fallback: Value) -> Result<Value> {
        Ok(this.get(cx, key)?.unwrap_or(fallback))
    }

    #[fast_path(lookup, pure)]
    fn hash_lookup(cx: &mut Cx, this: Hash, key: Value, fallback: Value) -> Option<Value> {
        Some(find_plainly(cx, this, key)?.unwrap_or(fallback))
    }

    /// Adds one to the count for `key`, and gives nil. A count that is not a small Integer stays, and is given in an Array.
    #[method(primitive)]
    fn count_up(cx: &mut Cx, this: Hash, key: Value) -> Result<Option<Array>> {
        cx.check_mutable(this.value())?;
        let mut unusual = None;
        this.update(cx, key, |old| {
            let old = old.unwrap_or(Value::fixnum(0));
            let count = old.as_fixnum().filter(|&count| count < 1 << 60);
            count.map_or_else(|| *unusual.insert(old), |count| Value::fixnum(count + 1))
        })?;
        Ok(unusual.map(|count| cx.array(&[count])))
    }

    #[method(primitive)]
    fn key_not_found(cx: &mut Cx, this: Hash, key: Value) -> Result<()> {
        let shown = match cx.inspect(key) {
            Ok(shown) => shown.lossy(),
            Err(thrown) => cx.rescue(thrown, Core::Exception).map(|_| cx.default_to_s(key))?,
        };
        let shown =
            if shown.chars().count() > 65 { shown.chars().take(62).chain("...".chars()).collect() } else { shown };
        Err(cx.error_with(
            Core::KeyError,
            format!("key not found: {shown}"),
            &[("receiver", this.value()), ("key", key)],
        ))
    }

    #[method]
    fn default(cx: &mut Cx, this: Hash, key: Option<Value>) -> Result<Value> {
        let maker: Option<Proc> = this.default().downcast().filter(|_| this.has_default_proc());
        match (maker, key) {
            (None, _) => Ok(this.default()),
            (Some(_), None) => Ok(Value::NIL),
            (Some(maker), Some(key)) => cx.yield_to(maker, &[this.value(), key]),
        }
    }

    #[method(pure)]
    fn default_proc(_: &Cx, this: Hash) -> Option<Value> {
        this.has_default_proc().then(|| this.default())
    }

    #[method("key?", "has_key?", "include?", "member?", intrinsic = HashHasKey)]
    fn has_key(cx: &mut Cx, this: Hash, key: Value) -> Result<bool> {
        Ok(this.get(cx, key)?.is_some())
    }

    #[fast_path(has_key, pure)]
    fn hash_has_key(cx: &mut Cx, this: Hash, key: Value) -> Option<bool> {
        Some(find_plainly(cx, this, key)?.is_some())
    }

    #[method("value?", "has_value?")]
    fn has_value(cx: &mut Cx, this: Hash, value: Value) -> Result<bool> {
        Ok(find_value(cx, this, value)?.is_some())
    }

    #[method]
    fn key(cx: &mut Cx, this: Hash, value: Value) -> Result<Option<Value>> {
        Ok(find_value(cx, this, value)?.map(|(key, _)| key))
    }

    #[method]
    fn rassoc(cx: &mut Cx, this: Hash, value: Value) -> Result<Option<(Value, Value)>> {
        find_value(cx, this, value)
    }

    #[method]
    fn assoc(cx: &mut Cx, this: Hash, wanted: Value) -> Result<Option<(Value, Value)>> {
        let found = this.get_entry(cx, wanted)?;
        for (key, value) in this.iter().take_while(|_| found.is_none()) {
            if cx.is_equal(wanted, key)? {
                return Ok(Some((key, value)));
            }
        }
        Ok(found)
    }

    #[method]
    fn dig(cx: &mut Cx, this: Hash, key: Value, keys: &[Value]) -> Result<Value> {
        Self::at(cx, this, key).and_then(|found| dig_further(cx, found, keys))
    }

    #[method]
    fn values_at(cx: &mut Cx, this: Hash, keys: &[Value]) -> Result<Array> {
        let values = cx.array_with_capacity(keys.len());
        keys.iter().try_for_each(|&key| Self::at(cx, this, key).map(|value| values.push(cx, value))).map(|()| values)
    }

    #[method]
    fn slice(cx: &mut Cx, this: Hash, keys: &[Value]) -> Result<Hash> {
        let part = empty_like(cx, this)?;
        for &key in keys {
            if let Some(value) = this.get(cx, key)? {
                part.insert(cx, key, value)?;
            }
        }
        Ok(part)
    }

    #[method]
    fn except(cx: &mut Cx, this: Hash, keys: &[Value]) -> Result<Hash> {
        let rest = this.copy(cx);
        keys.iter().try_for_each(|&key| rest.remove(cx, key).map(drop)).map(|()| rest)
    }

    #[method]
    fn invert(cx: &mut Cx, this: Hash) -> Result<Hash> {
        let inverse = cx.hash_with_capacity(this.len());
        this.iter().try_for_each(|(key, value)| inverse.insert(cx, value, key)).map(|()| inverse)
    }

    #[method("size", "length", pure, intrinsic = HashSize)]
    fn size(_: &Cx, this: Hash) -> i64 {
        this.len() as i64
    }

    #[method("empty?", pure, intrinsic = HashIsEmpty)]
    fn is_empty(_: &Cx, this: Hash) -> bool {
        this.is_empty()
    }

    #[method(pure)]
    fn keys(cx: &Cx, this: Hash) -> Array {
        this.collect(cx, |key, _| key)
    }

    #[method(pure)]
    fn values(cx: &Cx, this: Hash) -> Array {
        this.collect(cx, |_, value| value)
    }

    #[method(pure)]
    fn to_a(cx: &Cx, this: Hash) -> Array {
        this.collect(cx, |key, value| cx.array(&[key, value]).value())
    }

    #[method("compare_by_identity?", pure)]
    fn compares_by_identity(_: &Cx, this: Hash) -> bool {
        this.compares_by_identity()
    }

    /// A plain Hash with the same entries and no default.
    #[method(primitive, pure)]
    fn copy(cx: &Cx, this: Hash) -> Hash {
        this.copy(cx)
    }

    #[method(primitive)]
    fn empty_like(cx: &mut Cx, this: Hash) -> Result<Hash> {
        empty_like(cx, this)
    }

    #[method(primitive)]
    fn begin_iteration(_: &Cx, this: Hash) {
        this.begin_iteration();
    }

    #[method(primitive)]
    fn end_iteration(cx: &Cx, this: Hash) {
        this.end_iteration();
        this.close_gaps(cx);
    }

    /// The position of the first entry at or after `from`, or -1.
    #[method(primitive, pure, intrinsic = HashNextPosition)]
    fn next_position(_: &Cx, this: Hash, from: Value) -> i64 {
        this.next_position(position_of(from)).map_or(-1, |position| position as i64)
    }

    #[fast_path(next_position, pure)]
    fn position_past_gaps(cx: &Cx, this: Hash, from: Value) -> Option<i64> {
        Some(Self::next_position(cx, this, from))
    }

    #[method(primitive, pure, intrinsic = HashKeyAt)]
    fn key_at(_: &Cx, this: Hash, position: Value) -> Option<Value> {
        this.entry_at(position_of(position)).map(|(key, _)| key)
    }

    #[method(primitive, pure, intrinsic = HashValueAt)]
    fn value_at(_: &Cx, this: Hash, position: Value) -> Option<Value> {
        this.entry_at(position_of(position)).map(|(_, value)| value)
    }
}
