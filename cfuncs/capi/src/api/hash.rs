//! Hashes.

use lazuli_interp::sym;

use super::types::Type;
use crate::prelude::*;

/// What a callback says about going on: `st_retval` in the headers.
#[derive(PartialEq)]
pub enum Verdict {
    Continue,
    Stop,
    Delete,
}

pub fn verdict(returned: Word) -> Verdict {
    match returned as c_int {
        1 => Verdict::Stop,
        2 => Verdict::Delete,
        _ => Verdict::Continue,
    }
}

pub fn rb_hash_new(cx: &mut Cx) -> Hash {
    safepoint(cx);
    cx.hash()
}

pub fn rb_hash_new_capa(cx: &mut Cx, capacity: c_long) -> Result<Hash> {
    /// A count that comes from a document is believed only so far.
    const MOST_BELIEVED: usize = 1 << 16;
    let Ok(capacity) = usize::try_from(capacity) else { raise!(cx, RuntimeError, "st_table too big") };
    safepoint(cx);
    Ok(cx.hash_with_capacity(capacity.min(MOST_BELIEVED)))
}

pub fn rb_hash_dup(cx: &mut Cx, hash: Hash) -> Hash {
    let copy = cx.allocate_hash(cx.class_of(hash.value()));
    copy.replace_entries(cx, hash);
    copy.set_default(hash.default(), hash.has_default_proc());
    copy
}

pub fn rb_hash_lookup2(cx: &mut Cx, hash: Hash, key: Value, otherwise: Word) -> Result<Word> {
    Ok(hash.get(cx, key)?.map_or(otherwise, Value::bits))
}

pub fn rb_hash_lookup(cx: &mut Cx, hash: Hash, key: Value) -> Result<Option<Value>> {
    hash.get(cx, key)
}

pub fn rb_hash_aref(cx: &mut Cx, hash: Hash, key: Value) -> Result<Value> {
    match hash.get(cx, key)? {
        Some(value) => Ok(value),
        None if !hash.has_default_proc() && !cx.is_defined_by_script(sym::DEFAULT) => Ok(hash.default()),
        None => cx.call(hash.value(), sym::DEFAULT, &[key]),
    }
}

pub fn rb_hash_aset(cx: &mut Cx, hash: Hash, key: Value, value: Value) -> Result<Value> {
    cx.check_mutable(hash.value())?;
    hash.insert(cx, key, value).map(|()| value)
}

pub fn rb_hash_bulk_insert(cx: &mut Cx, pairs: Values, hash: Hash) -> Result<()> {
    pairs.chunks_exact(2).try_for_each(|pair| rb_hash_aset(cx, hash, pair[0], pair[1]).map(drop))
}

pub fn rb_hash_delete(cx: &mut Cx, hash: Hash, key: Value) -> Result<Option<Value>> {
    cx.check_mutable(hash.value())?;
    hash.remove(cx, key)
}

pub fn rb_hash_size_num(_: &mut Cx, hash: Hash) -> usize {
    hash.len()
}

pub fn rb_hash_size(_: &mut Cx, hash: Hash) -> Value {
    Value::fixnum(hash.len() as i64)
}

pub fn rb_hash_set_ifnone(_: &mut Cx, hash: Hash, default: Value) -> Hash {
    hash.set_default(default, false);
    hash
}

/// `visit` gets each key and value.
fn iterate(cx: &mut Cx, hash: Hash, mut visit: impl FnMut(&mut Cx, Value, Value) -> Result<Word>) -> Result<()> {
    let mut each = |cx: &mut Cx| {
        let mut next = 0;
        while let Some((at, (key, value))) = hash.next_position(next).and_then(|at| Some((at, hash.entry_at(at)?))) {
            match verdict(visit(cx, key, value)?) {
                Verdict::Stop => break,
                Verdict::Delete => _ = hash.remove_at(at),
                Verdict::Continue => {}
            }
            next = at + 1;
        }
        Ok(())
    };
    hash.begin_iteration();
    let outcome = each(cx);
    hash.end_iteration();
    outcome
}

pub fn rb_hash_foreach(cx: &mut Cx, call: &Call, hash: Hash, visit: Function, data: Word) -> Result<()> {
    // SAFETY: it takes a key, its value and the data.
    iterate(cx, hash, |cx, key, value| unsafe { call.enter(cx, visit, &[key.bits(), value.bits(), data]) })
}

pub fn rb_set_foreach(cx: &mut Cx, call: &Call, set: Value, visit: Function, data: Word) -> Result<()> {
    let table = cx.ivar(set, cx.intern("table")).unwrap_or(set);
    let table = crate::convert::checked(cx, table, Value::as_hash, Type::Hash)?;
    // SAFETY: it takes an element and the data.
    iterate(cx, table, |cx, element, _| unsafe { call.enter(cx, visit, &[element.bits(), data]) })
}

/// # Safety
/// The pointer must be to that many bytes.
pub unsafe fn rb_memhash(cx: &Cx, start: *const c_void, len: c_long) -> c_ulong {
    // SAFETY: the caller's promise.
    cx.hash_bytes(unsafe { crate::convert::span(start.cast(), start.byte_offset(len as isize).cast()) })
}

pub fn rb_hash_start(cx: &Cx, seed: c_ulong) -> c_ulong {
    cx.hash_word(seed)
}
