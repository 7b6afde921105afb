//! Symbols: interned names, each with the counters that guard the caches for that name.
//!
//! A full collection frees the names that nothing mentions, except the core library's. As with a `Value`, keep a `Sym`
//! in a local or a traced field across whatever takes `&mut Cx`, never in a `Vec`.

use std::cell::{Cell, RefCell};

use hashbrown::HashTable;
use lazuli_gc::Survivors;
use lazuli_text::Encoding;
use smallvec::SmallVec;

use crate::{Cx, Str, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct Sym(u32);

impl Sym {
    #[inline]
    pub const fn from_index(index: u32) -> Sym {
        Sym(index)
    }

    #[inline]
    pub const fn index(self) -> u32 {
        self.0
    }

    #[inline]
    pub const fn value(self) -> Value {
        Value::symbol(self)
    }
}

impl From<Sym> for Value {
    fn from(name: Sym) -> Value {
        name.value()
    }
}

macro_rules! well_known {
    ($($constant:ident $text:literal)*) => {
        /// Symbols that have the same number in every VM.
        pub mod sym {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Order { $($constant),* }
            $(pub const $constant: super::Sym = super::Sym(Order::$constant as u32);)*
            pub(super) const TEXTS: &[&str] = &[$($text),*];
        }
    };
}

// The operators that the interpreter has fast paths for come first, up to NOT.
well_known! {
    PLUS "+" MINUS "-" TIMES "*" DIVIDE "/" MODULO "%" LESS "<" LESS_OR_EQUAL "<=" GREATER ">" GREATER_OR_EQUAL ">="
    EQUAL "==" NOT_EQUAL "!=" CASE_EQUAL "===" AND "&" OR "|" XOR "^" SHIFT_LEFT "<<" SHIFT_RIGHT ">>"
    INDEX "[]" SET_INDEX "[]=" NOT "!"
    COMPARE "<=>" MATCH "=~" EQL "eql?" HASH "hash" CALL "call" EACH "each" NEW "new" INITIALIZE "initialize"
    INSPECT "inspect" TO_S "to_s" TO_STR "to_str" TO_A "to_a" TO_ARY "to_ary" TO_HASH "to_hash" TO_INT "to_int"
    TO_F "to_f" TO_PROC "to_proc" COERCE "coerce" DEFAULT "default" METHOD_MISSING "method_missing"
    RESPOND_TO "respond_to?" RESPOND_TO_MISSING "respond_to_missing?" CONST_MISSING "const_missing" BACKTRACE "backtrace" SET_BACKTRACE "set_backtrace"
    INITIALIZE_COPY "initialize_copy" INITIALIZE_DUP "initialize_dup" INITIALIZE_CLONE "initialize_clone"
    DIG "dig" FREEZE "freeze" EMPTY "empty" WRITE "write"
    STDOUT "$stdout" LINE_SEPARATOR "$/" FIELD_SEPARATOR "$;" OUTPUT_SEPARATOR "$,"
}

pub struct SymbolEntry {
    bytes: SmallVec<[u8; 24]>,
    encoding: Encoding,
    /// Of the text.
    pub(crate) hash_code: u64,
    is_pinned: Cell<bool>,
    /// Changes whenever a method of this name may resolve differently.
    pub(crate) method_version: Cell<u32>,
    pub(crate) constant_version: Cell<u32>,
    /// A script has defined, removed or refined a method of this name.
    pub(crate) is_defined_by_script: Cell<bool>,
    /// Some refinement has a method of this name.
    pub(crate) is_refined: Cell<bool>,
    /// A script has defined a method of this name that uses its block.
    pub(crate) has_block_user: Cell<bool>,
    /// The JIT has seen a call of this name.
    pub(crate) is_compiled_call: Cell<bool>,
    /// How many class variables of this name there have been, as far as it can count.
    pub(crate) class_variables: Cell<u8>,
    /// The most that any method of this name has needed of its caller's frame.
    pub(crate) frame_use: Cell<crate::builtin::FrameUse>,
}

/// What a name takes of memory besides its text.
const ENTRY_BYTES: usize = size_of::<SymbolEntry>() + 16;
const ENTRIES_IN_CHUNK: usize = 128;
/// More than the core library starts with.
const FIRST_CAPACITY: usize = 1700;

/// No chunk grows past its first capacity, and entries are used again but never dropped before the table. So references
/// to them last as long as the VM.
pub(crate) struct Symbols {
    chunks: RefCell<Vec<Vec<SymbolEntry>>>,
    by_text: RefCell<HashTable<Sym>>,
    free: RefCell<Vec<Sym>>,
    text_bytes: Cell<usize>,
    /// Short ASCII names that were asked for of late. Builtins ask for theirs by text again and again.
    recent: Box<[Cell<(ShortName, Sym)>; RECENT_NAMES]>,
}

const RECENT_NAMES: usize = 256;

/// A text of 1 to 16 bytes, as its two ends, which may overlap. The default is no text.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
struct ShortName {
    first: u64,
    last: u64,
    len: u32,
}

impl ShortName {
    #[inline]
    fn of_ascii(bytes: &[u8]) -> Option<ShortName> {
        let (first, last) = match bytes.len() {
            8..=16 => (u64::from_ne_bytes(*bytes.first_chunk()?), u64::from_ne_bytes(*bytes.last_chunk()?)),
            4..8 => (u32::from_ne_bytes(*bytes.first_chunk()?).into(), u32::from_ne_bytes(*bytes.last_chunk()?).into()),
            len @ 1..4 => (u64::from(bytes[0]) << 8 | u64::from(bytes[len / 2]), bytes[len - 1].into()),
            _ => return None,
        };
        let is_ascii = (first | last) & u64::from_ne_bytes([0x80; 8]) == 0;
        is_ascii.then_some(ShortName { first, last, len: bytes.len() as u32 })
    }

    #[inline]
    fn position(self) -> usize {
        ((self.first ^ self.last.rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize % RECENT_NAMES
    }
}

impl Default for Symbols {
    fn default() -> Symbols {
        let by_text = RefCell::new(HashTable::with_capacity(FIRST_CAPACITY));
        let recent = Box::new(std::array::from_fn(|_| Cell::new((ShortName::default(), sym::PLUS))));
        Symbols { chunks: RefCell::default(), by_text, free: RefCell::default(), text_bytes: Cell::new(0), recent }
    }
}

impl Sym {
    #[inline]
    fn place(self) -> (usize, usize) {
        (self.0 as usize / ENTRIES_IN_CHUNK, self.0 as usize % ENTRIES_IN_CHUNK)
    }
}

impl Symbols {
    fn find(&self, bytes: &[u8], encoding: Encoding, hash_code: u64) -> Option<Sym> {
        let is_it = |entry: &SymbolEntry| *entry.bytes == *bytes && entry.encoding == encoding;
        self.by_text.borrow().find(hash_code, |&name| is_it(self.entry(name))).copied()
    }

    #[inline(never)]
    fn add(&self, bytes: &[u8], encoding: Encoding, hash_code: u64) -> Sym {
        let entry = SymbolEntry {
            bytes: SmallVec::from_slice(bytes),
            encoding,
            hash_code,
            is_pinned: Cell::new(false),
            method_version: Cell::new(0),
            constant_version: Cell::new(0),
            frame_use: Cell::default(),
            is_defined_by_script: Cell::new(false),
            is_refined: Cell::new(false),
            has_block_user: Cell::new(false),
            is_compiled_call: Cell::new(false),
            class_variables: Cell::new(0),
        };
        let name = self.free.borrow_mut().pop().unwrap_or(Sym(self.capacity() as u32));
        let (mut chunks, (chunk, at)) = (self.chunks.borrow_mut(), name.place());
        if chunk == chunks.len() {
            chunks.push(Vec::with_capacity(ENTRIES_IN_CHUNK));
        }
        match chunks[chunk].get_mut(at) {
            Some(free) => *free = entry,
            None => chunks[chunk].push(entry),
        }
        drop(chunks);
        self.text_bytes.update(|total| total + bytes.len());
        self.by_text.borrow_mut().insert_unique(hash_code, name, |&other| self.entry(other).hash_code);
        name
    }

    /// One more than the highest index.
    pub(crate) fn capacity(&self) -> usize {
        self.chunks.borrow().split_last().map_or(0, |(last, full)| full.len() * ENTRIES_IN_CHUNK + last.len())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.by_text.borrow().len() * ENTRY_BYTES + self.text_bytes.get()
    }

    pub(crate) fn forget_dead(&self, survivors: &Survivors) {
        let is_dead = |name: Sym| !name.value().survives(survivors) && !self.entry(name).is_pinned.get();
        self.recent.iter().for_each(|slot| slot.set((ShortName::default(), sym::PLUS)));
        let mut free = self.free.borrow_mut();
        let known = free.len();
        free.extend(self.by_text.borrow_mut().extract_if(|name| is_dead(*name)));
        for (chunk, at) in free[known..].iter().map(|name| name.place()) {
            let text = std::mem::take(&mut self.chunks.borrow_mut()[chunk][at].bytes);
            self.text_bytes.update(|total| total - text.len());
        }
        // Using entries in order is kinder to the cache.
        free[known..].sort_unstable_by(|left, right| right.cmp(left));
    }

    #[inline]
    pub(crate) fn entry(&self, name: Sym) -> &'static SymbolEntry {
        let (chunk, at) = name.place();
        // SAFETY: no borrow of the chunks is open, since no method makes a call during a mutable one; see `Symbols`.
        unsafe { &(&*self.chunks.as_ptr())[chunk][at] }
    }
}

/// A name given as a `Sym` or as text.
pub trait Name: Copy {
    fn to_sym(self, cx: &Cx) -> Sym;
}

impl Name for Sym {
    #[inline]
    fn to_sym(self, _: &Cx) -> Sym {
        self
    }
}

impl Name for &str {
    fn to_sym(self, cx: &Cx) -> Sym {
        cx.intern(self)
    }
}

impl Cx {
    pub fn intern(&self, text: &str) -> Sym {
        self.intern_in(text.as_bytes(), Encoding::UTF_8)
    }

    pub fn intern_in(&self, bytes: &[u8], encoding: Encoding) -> Sym {
        let Some(text) = ShortName::of_ascii(bytes).filter(|_| encoding.is_ascii_compatible()) else {
            return self.find_or_add_symbol(bytes, encoding);
        };
        let slot = &self.symbols.recent[text.position()];
        if slot.get().0 != text {
            slot.set((text, self.find_or_add_symbol(bytes, encoding)));
        }
        slot.get().1
    }

    #[inline(never)]
    fn find_or_add_symbol(&self, bytes: &[u8], encoding: Encoding) -> Sym {
        let encoding = symbol_encoding(bytes, encoding);
        let hash_code = !self.hash_bytes(bytes);
        if let Some(known) = self.symbols.find(bytes, encoding, hash_code) {
            return known;
        }
        let name = self.symbols.add(bytes, encoding, hash_code);
        self.heap.note_external(ENTRY_BYTES + bytes.len());
        if self.is_booting {
            self.pin_symbol(name);
        }
        name
    }

    /// The Symbol of that text, if there is one already.
    pub fn existing_symbol(&self, bytes: &[u8], encoding: Encoding) -> Option<Sym> {
        self.symbols.find(bytes, symbol_encoding(bytes, encoding), !self.hash_bytes(bytes))
    }

    pub(crate) fn intern_well_known(&self) {
        sym::TEXTS.iter().for_each(|text| _ = self.intern(text));
    }

    /// Keeps a name, and so its number, for as long as the VM.
    pub fn pin_symbol(&self, name: Sym) {
        self.symbols.entry(name).is_pinned.set(true);
    }

    /// The Symbol whose value has these bits, if there is one.
    pub fn symbol_with_bits(&self, bits: u64) -> Option<Sym> {
        self.symbols.by_text.borrow().iter().copied().find(|name| name.value().bits() == bits)
    }

    #[inline]
    pub fn symbol_bytes(&self, name: Sym) -> &[u8] {
        &self.symbols.entry(name).bytes
    }

    #[inline]
    pub fn symbol_encoding(&self, name: Sym) -> Encoding {
        self.symbols.entry(name).encoding
    }

    /// The name for a message.
    pub fn text(&self, name: Sym) -> String {
        String::from_utf8_lossy(self.symbol_bytes(name)).into_owned()
    }

    pub fn symbol_string(&self, name: Sym) -> Str {
        let string = self.string_in(self.symbol_bytes(name), self.symbol_encoding(name));
        if string.encoding() == Encoding::US_ASCII && self.symbol_bytes(name).is_ascii() {
            string.set_validity(crate::Validity::Ascii);
        }
        string
    }

    pub fn all_symbols(&self) -> impl Iterator<Item = Sym> + use<> {
        let mut all: Vec<_> = self.symbols.by_text.borrow().iter().copied().collect();
        all.sort_unstable();
        all.into_iter()
    }
}

#[inline]
fn symbol_encoding(bytes: &[u8], given: Encoding) -> Encoding {
    if given.is_ascii_compatible() && bytes.is_ascii() { Encoding::US_ASCII } else { given }
}
