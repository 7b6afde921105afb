//! Hashes: entries in insertion order, searched linearly while few, and through an open-addressed index
//! that follows them in the same buffer otherwise. A deleted entry stays as a gap until the next growth, or
//! until most entries are gaps.
//!
//! Setters here do not check for frozenness: `Cx::check_mutable` does.

mod immediate;

use std::cell::Cell;

use lazuli_gc::Slice;

use super::{ClassKey, Header, Kind, handle, write_barrier};
use crate::{Array, Class, Cx, Result, Tracer, Value, raise};

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    /// Odd, so that the collector takes it for an Integer.
    code: u64,
    key: Value,
    value: Value,
}

#[repr(C)]
pub struct HashCell {
    header: Header,
    entries: Cell<*mut Entry>,
    len: Cell<u32>,
    /// Entries written, gaps included.
    used: Cell<u32>,
    /// A power of two where there is an index, which has twice as many slots.
    capacity: Cell<u32>,
    /// Every entry before this one is a gap, so that repeated `shift` is linear.
    first: Cell<u32>,
    default: Cell<Value>,
    iterations: Cell<u64>,
}

pub const ENTRIES_OFFSET: i32 = std::mem::offset_of!(HashCell, entries) as i32;
pub const LEN_OFFSET: i32 = std::mem::offset_of!(HashCell, len) as i32;
pub const USED_OFFSET: i32 = std::mem::offset_of!(HashCell, used) as i32;
pub const ENTRY_SIZE: usize = size_of::<Entry>();
pub const KEY_OFFSET: i32 = std::mem::offset_of!(Entry, key) as i32;
pub const VALUE_OFFSET: i32 = std::mem::offset_of!(Entry, value) as i32;

const MAX_LINEAR: usize = 8;
pub const BY_IDENTITY: u32 = Header::FIRST_OWN_FLAG;
const DEFAULT_IS_PROC: u32 = Header::FIRST_OWN_FLAG << 1;
const RUBY2_KEYWORDS: u32 = Header::FIRST_OWN_FLAG << 2;

handle!(
    /// A Hash.
    Hash, HashCell, Hash, as_hash
);

impl Cx {
    pub fn hash(&self) -> Hash {
        self.hash_with_capacity(0)
    }

    #[inline]
    pub fn hash_with_capacity(&self, capacity: usize) -> Hash {
        let inline = if capacity <= MAX_LINEAR { capacity } else { 0 };
        let hash = Hash(self.new_cell(ClassKey::HASH, 0, size_of::<HashCell>() + inline * size_of::<Entry>()));
        let cell = hash.cell();
        cell.entries.set((hash.0.bits() as usize + size_of::<HashCell>()) as *mut Entry);
        cell.capacity.set(inline as u32);
        cell.default.set(Value::NIL);
        if capacity > MAX_LINEAR {
            hash.rebuild(self, capacity);
        }
        hash
    }

    /// An empty instance of Hash or a subclass.
    pub fn allocate_hash(&self, class: Class) -> Hash {
        let hash = self.hash();
        hash.cell().header.set_class_index(class.index);
        hash
    }
}

impl Hash {
    #[inline]
    pub fn len(self) -> usize {
        self.cell().len.get() as usize
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn entries<'a>(self) -> &'a mut [Entry] {
        // SAFETY: `used` entries are initialized; no borrow is kept across a call into Ruby.
        unsafe { std::slice::from_raw_parts_mut(self.cell().entries.get(), self.cell().used.get() as usize) }
    }

    /// Each slot is an entry's position plus one, or zero. Empty while the search is linear.
    #[inline]
    fn index<'a>(self) -> &'a mut [u32] {
        let capacity = self.cell().capacity.get() as usize;
        let slots = if capacity > MAX_LINEAR { 2 * capacity } else { 0 };
        // SAFETY: `rebuild` puts that many slots after the entries.
        unsafe { std::slice::from_raw_parts_mut(self.cell().entries.get().add(capacity).cast(), slots) }
    }

    #[inline]
    fn code_of(self, cx: &mut Cx, key: Value) -> Result<u64> {
        let code = match key.is_cell() {
            false => cx.immediate_hash_code(key),
            true if self.compares_by_identity() => cx.hash_word(key.bits()),
            true => cx.hash_code(key)?,
        };
        Ok(code | 1)
    }

    /// The first entry with this code from probe number `*step` on.
    #[inline]
    fn next_candidate(self, code: u64, step: &mut usize) -> Option<usize> {
        let (entries, index) = (self.entries(), self.index());
        loop {
            let position = if index.is_empty() {
                *step
            } else {
                (index[((code >> 1) as usize).wrapping_add(*step) & (index.len() - 1)] as usize).checked_sub(1)?
            };
            *step += 1;
            if entries.get(position)?.code == code {
                return Some(position);
            }
        }
    }

    #[inline]
    fn find(self, cx: &mut Cx, code: u64, key: Value) -> Result<Option<usize>> {
        let mut step = 0;
        while let Some(position) = self.next_candidate(code, &mut step) {
            let stored = self.entries()[position].key;
            if stored == key {
                return Ok(Some(position));
            }
            if !self.compares_by_identity() && cx.is_eql(key, stored)? {
                // `eql?` may have changed the table.
                if self.entries().get(position).is_some_and(|entry| entry.key == stored) {
                    return Ok(Some(position));
                }
                step = 0;
            }
        }
        Ok(None)
    }

    /// The value for `key`, ignoring the default.
    #[inline]
    pub fn get(self, cx: &mut Cx, key: Value) -> Result<Option<Value>> {
        Ok(self.get_entry(cx, key)?.map(|(_, value)| value))
    }

    /// `get` for a String, which calls no method.
    #[inline]
    pub fn get_string(self, cx: &Cx, key: crate::Str) -> Option<Value> {
        self.position_of_string(cx, key).map(|position| self.entries()[position].value)
    }

    /// Tries `guess` before it hashes the key.
    #[inline]
    pub(crate) fn position_of_string_near(self, cx: &Cx, key: crate::Str, guess: usize) -> Option<usize> {
        // A key that is not frozen may have changed since it was hashed.
        let stored = self.entries().get(guess).and_then(|entry| entry.key.as_str()).filter(|it| it.value().is_frozen());
        if !self.compares_by_identity() && stored.is_some_and(|stored| stored.equals(key)) {
            return Some(guess);
        }
        self.position_of_string(cx, key)
    }

    #[inline]
    fn position_of_string(self, cx: &Cx, key: crate::Str) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let by_identity = self.compares_by_identity();
        let (code, mut step) = (if by_identity { cx.hash_word(key.value().bits()) } else { key.hash_code(cx) } | 1, 0);
        loop {
            let position = self.next_candidate(code, &mut step)?;
            let stored = self.entries()[position].key;
            if stored == key.value() || !by_identity && stored.as_str().is_some_and(|stored| stored.equals(key)) {
                return Some(position);
            }
        }
    }

    /// The stored key that equals `key`, and its value.
    #[inline]
    pub fn get_entry(self, cx: &mut Cx, key: Value) -> Result<Option<(Value, Value)>> {
        if self.is_empty() {
            return Ok(None);
        }
        Ok(self.position_of(cx, key)?.map(|position| (self.entries()[position].key, self.entries()[position].value)))
    }

    #[inline]
    fn position_of(self, cx: &mut Cx, key: Value) -> Result<Option<usize>> {
        if !key.is_cell() {
            return Ok(self.position_of_immediate(cx, key));
        }
        if let Some(text) = key.as_str().filter(|_| key.class_key() == ClassKey::STRING) {
            return Ok(self.position_of_string(cx, text));
        }
        let code = self.code_of(cx, key)?;
        self.find(cx, code, key)
    }

    /// Ruby's `[]=`: a new String key is copied and frozen, and a new key is refused during iteration.
    #[inline]
    pub fn insert(self, cx: &mut Cx, key: Value, value: Value) -> Result<()> {
        self.update(cx, key, |_| value)
    }

    /// `insert` of a value that is made from the old one, with one lookup.
    #[inline(always)]
    pub fn update(self, cx: &mut Cx, key: Value, make: impl FnOnce(Option<Value>) -> Value) -> Result<()> {
        let code = self.code_of(cx, key)?;
        if let Some(position) = self.find(cx, code, key)? {
            self.set_value_at(position, make(Some(self.entries()[position].value)));
            return Ok(());
        }
        if self.is_iterating() {
            raise!(cx, RuntimeError, "can't add a new key into hash during iteration");
        }
        let is_mutable_text = key.kind() == Kind::String && !key.is_frozen() && !self.compares_by_identity();
        let copies = is_mutable_text && cx.class_of(key) == cx.core(crate::Core::String);
        let key = key.as_str().filter(|_| copies).map_or(key, |text| cx.string_key(text, code).value());
        self.append(cx, Entry { code, key, value: make(None) });
        Ok(())
    }

    #[inline(always)]
    fn append(self, cx: &Cx, entry: Entry) {
        let cell = self.cell();
        if cell.used.get() == cell.capacity.get() {
            self.rebuild(cx, (self.len() + self.len() / 2 + 1).max(4));
        }
        self.place(entry);
        write_barrier(&cell.header, entry.key);
        write_barrier(&cell.header, entry.value);
    }

    #[inline(always)]
    fn place(self, entry: Entry) {
        let (cell, index) = (self.cell(), self.index());
        let position = cell.used.replace(cell.used.get() + 1);
        cell.len.set(cell.len.get() + 1);
        self.entries()[position as usize] = entry;
        if let Some(mask) = index.len().checked_sub(1) {
            let mut slot = (entry.code >> 1) as usize & mask;
            // Passing over the slots of gaps would make deleting and adding one key again and again quadratic.
            let has_gaps = cell.len.get() <= position;
            while index[slot] != 0 && !(has_gaps && self.entries()[index[slot] as usize - 1].key == Value::UNSET) {
                slot = (slot + 1) & mask;
            }
            index[slot] = position + 1;
        }
    }

    /// Moves the entries, without gaps, to a new buffer.
    #[inline(never)]
    fn rebuild(self, cx: &Cx, capacity: usize) {
        let old = self.entries();
        self.reset(cx, capacity);
        old.iter().filter(|entry| entry.key != Value::UNSET).for_each(|&entry| self.place(entry));
        cx.heap.expect_request(4 * (size_of::<Entry>() + 8) * self.len());
    }

    fn reset(self, cx: &Cx, capacity: usize) {
        let (cell, capacity) = (self.cell(), capacity.next_power_of_two());
        let index_bytes = if capacity > MAX_LINEAR { 8 * capacity } else { 0 };
        let (buffer, start, _) = cx.new_buffer(capacity * size_of::<Entry>() + index_bytes);
        cell.entries.set(start.cast());
        cell.capacity.set(capacity as u32);
        [&cell.used, &cell.len, &cell.first].iter().for_each(|count| count.set(0));
        cell.header.set(Header::OUT_OF_LINE, true);
        write_barrier(&cell.header, buffer);
    }

    pub fn remove(self, cx: &mut Cx, key: Value) -> Result<Option<Value>> {
        let removed = self.position_of(cx, key)?.and_then(|position| self.remove_at(position));
        self.close_gaps(cx);
        Ok(removed)
    }

    /// Keeps the memory, and the cost of a walk, in step with the entries that are left.
    #[inline]
    pub fn close_gaps(self, cx: &Cx) {
        let capacity = self.cell().capacity.get() as usize;
        if capacity > 64 && capacity / 8 > self.len() && !self.is_iterating() {
            self.rebuild(cx, (2 * self.len()).max(4));
        }
    }

    /// Removes the entry at a position from `next_position`, if it is still there, and gives its value.
    pub fn remove_at(self, position: usize) -> Option<Value> {
        let (_, value) = self.entry_at(position)?;
        let cell = self.cell();
        self.entries()[position] = Entry { code: 0, key: Value::UNSET, value: Value::NIL };
        cell.len.set(cell.len.get() - 1);
        if position + 1 == self.entries().len() && self.index().is_empty() && !self.is_iterating() {
            cell.used.set(position as u32);
        }
        cell.first.set(self.next_position(0).map_or(cell.used.get(), |first| first as u32));
        Some(value)
    }

    pub fn clear(self, cx: &Cx) {
        if self.cell().used.get() > 0 || !self.index().is_empty() {
            self.reset(cx, 4);
        }
    }

    /// Takes the entries of `source` and its way of comparing, without calling `hash`. Keeps its own default.
    pub fn replace_entries(self, cx: &Cx, source: Hash) {
        let (cell, entries, len) = (self.cell(), source.entries(), source.len());
        let index = source.index();
        if cell.used.get() > 0 || (cell.capacity.get() as usize) < len {
            self.reset(cx, len);
        }
        if entries.len() == len && self.index().len() == index.len() && self != source {
            [&cell.used, &cell.len].iter().for_each(|count| count.set(len as u32));
            self.entries().copy_from_slice(entries);
            self.index().copy_from_slice(index);
        } else {
            entries.iter().filter(|entry| entry.key != Value::UNSET).for_each(|&entry| self.place(entry));
        }
        cell.header.set(BY_IDENTITY, source.compares_by_identity());
        cell.header.remember();
    }

    /// A plain Hash with the same entries and no default.
    pub fn copy(self, cx: &Cx) -> Hash {
        let copy = cx.hash_with_capacity(self.len());
        copy.replace_entries(cx, self);
        copy
    }

    /// Hashes every key anew.
    pub fn rehash(self, cx: &mut Cx, by_identity: bool) -> Result<()> {
        let fresh = cx.hash_with_capacity(self.len());
        fresh.cell().header.set(BY_IDENTITY, by_identity);
        for (key, value) in self.iter() {
            fresh.insert(cx, key, value)?;
        }
        self.replace_entries(cx, fresh);
        Ok(())
    }

    /// The position of the first entry at or after `from`. Positions hold during an iteration.
    #[inline]
    pub fn next_position(self, from: usize) -> Option<usize> {
        let entries = self.entries();
        (from.max(self.cell().first.get() as usize)..entries.len()).find(|&at| entries[at].key != Value::UNSET)
    }

    #[inline]
    pub fn entry_at(self, position: usize) -> Option<(Value, Value)> {
        self.entries().get(position).filter(|entry| entry.key != Value::UNSET).map(|entry| (entry.key, entry.value))
    }

    #[inline]
    pub fn set_value_at(self, position: usize, value: Value) {
        if let Some(entry) = self.entries().get_mut(position) {
            entry.value = value;
            write_barrier(&self.cell().header, value);
        }
    }

    /// An Array of one value for each entry.
    #[inline]
    pub fn collect(self, cx: &Cx, pick: impl Fn(Value, Value) -> Value) -> Array {
        let entries = self.entries().iter();
        if entries.len() == self.len() {
            return cx.array_from(entries.map(|entry| pick(entry.key, entry.value)));
        }
        cx.array_from(self.iter().map(|(key, value)| pick(key, value)))
    }

    /// Looks at the table anew at each step, so Ruby code may run in between.
    pub fn iter(self) -> impl Iterator<Item = (Value, Value)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            next = self.next_position(next)? + 1;
            self.entry_at(next - 1)
        })
    }

    /// New keys are refused until the matching `end_iteration`.
    pub fn begin_iteration(self) {
        self.cell().iterations.update(|count| count + 1);
    }

    pub fn end_iteration(self) {
        self.cell().iterations.update(|count| count.saturating_sub(1));
    }

    pub fn is_iterating(self) -> bool {
        self.cell().iterations.get() > 0
    }

    /// The default value, or the default Proc if `has_default_proc`.
    pub fn default(self) -> Value {
        self.cell().default.get()
    }

    pub fn has_default_proc(self) -> bool {
        self.cell().header.has(DEFAULT_IS_PROC)
    }

    pub fn set_default(self, default: Value, is_proc: bool) {
        self.cell().default.set(default);
        self.cell().header.set(DEFAULT_IS_PROC, is_proc);
        write_barrier(&self.cell().header, default);
    }

    #[inline]
    pub fn compares_by_identity(self) -> bool {
        self.cell().header.has(BY_IDENTITY)
    }

    pub fn is_ruby2_keywords(self) -> bool {
        self.cell().header.has(RUBY2_KEYWORDS)
    }

    pub fn set_ruby2_keywords(self, flagged: bool) {
        self.cell().header.set(RUBY2_KEYWORDS, flagged);
    }

    #[inline]
    pub(super) fn trace_contents(self, tracer: &mut Tracer) -> Slice {
        let cell = self.cell();
        tracer.word(cell.default.get().bits());
        if cell.header.has(Header::OUT_OF_LINE) {
            tracer.leaf(cell.entries.get() as u64 - 8);
        }
        // SAFETY: the used entries are three valid words each, and nothing moves them during a collection.
        unsafe { Slice::new(cell.entries.get().cast(), 3 * cell.used.get() as usize) }
    }
}
