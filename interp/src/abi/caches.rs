//! The tables that compiled code probes, with no call, at a place that has met many classes or shapes.
//!
//! All places that ask the same question share one table. It is direct-mapped, grows as keys collide, and is emptied
//! when an answer may have changed and at each full collection, so a hit needs no further check.

use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::CodeEntry;
use super::convention::MOST_REGISTER_ARGUMENTS;
use super::layout::object;
use crate::model::shape::Layout;
use crate::{Args, Block, Cx, Kind, Method, MethodBody, Sym, Trace, Tracer, Value, Visibility};

/// A call with more is not cached.
pub const MOST_ARGUMENTS: u16 = 6;
/// A class's index or a layout is this far up in its key. Adding the key itself tells the kinds of one class apart.
pub const KEY_SHIFT: u32 = 8;
const FIRST_SIZE: usize = 8;
/// A table grows for a collision while it has no more than this many entries for each that is in use.
const MOST_SPARSE: usize = 6;
const MOST_SIZE: usize = 4096;
/// Up to this size it also grows, however sparse, once its keys have evicted each other `MOST_EVICTIONS` times.
const MOST_SIZE_FOR_FEW: usize = 256;
const MOST_EVICTIONS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    /// By a receiver's class key.
    Call {
        name: Sym,
        count: u16,
        may_be_private: bool,
    },
    /// By `shape_key`.
    GetIvar(Sym),
    SetIvar(Sym),
    /// By a value's class key, as are those below: the method that it has, or nil.
    Method {
        name: Sym,
        may_be_private: bool,
    },
    /// Of the class with this index.
    IsA(u32),
    InstanceOf(u32),
    ClassOf,
}

impl Question {
    fn subject(self) -> Subject {
        match self {
            Question::Call { name, .. } | Question::Method { name, .. } => Subject::Method(name),
            Question::GetIvar(_) | Question::SetIvar(_) | Question::InstanceOf(_) | Question::ClassOf => {
                Subject::Nothing
            }
            Question::IsA(class) => Subject::Ancestor(class),
        }
    }
}

/// What the answers of a table depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Method(Sym),
    Ancestor(u32),
    Nothing,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    pub key: u32,
    /// A variable's offset.
    pub offset: i32,
    /// For a call, the address of a word that has its entry. For a store, what it adds to the object's state.
    pub word: u64,
    /// The method, or the answer.
    pub value: Value,
}

const EMPTY: Entry = Entry { key: u32::MAX, offset: 0, word: 0, value: Value::NIL };

#[repr(C)]
pub struct Cache {
    start: Cell<*const Entry>,
    mask: Cell<u32>,
    entries: RefCell<Vec<Entry>>,
    /// How many entries are in use.
    len: Cell<u32>,
    /// How many have given way to another since it last changed its size.
    evictions: Cell<u32>,
    pub question: Question,
}

impl Cache {
    pub const START_OFFSET: i32 = offset_of!(Cache, start) as i32;
    pub const MASK_OFFSET: i32 = offset_of!(Cache, mask) as i32;

    fn new(question: Question) -> Cache {
        let (start, [mask, len, evictions]) = (Cell::new(std::ptr::null()), Default::default());
        let cache = Cache { start, mask, entries: RefCell::default(), len, evictions, question };
        cache.resize(&mut cache.entries.borrow_mut(), FIRST_SIZE);
        cache
    }

    fn position(&self, key: u32) -> usize {
        ((key >> KEY_SHIFT).wrapping_add(key) & self.mask.get()) as usize
    }

    fn resize(&self, entries: &mut Vec<Entry>, size: usize) {
        let old = std::mem::replace(entries, vec![EMPTY; size]);
        self.start.set(entries.as_ptr());
        self.mask.set(size as u32 - 1);
        self.evictions.set(0);
        for entry in old.into_iter().filter(|entry| entry.key != EMPTY.key) {
            entries[self.position(entry.key)] = entry;
        }
    }

    fn insert(&self, entry: Entry) {
        let mut entries = self.entries.borrow_mut();
        let size = entries.len();
        if entries[self.position(entry.key)].key != EMPTY.key {
            self.evictions.update(|count| count.saturating_add(1));
            let is_crowded = size < MOST_SIZE && size <= MOST_SPARSE * self.len.get() as usize;
            if is_crowded || size < MOST_SIZE_FOR_FEW && self.evictions.get() > MOST_EVICTIONS {
                self.resize(&mut entries, 2 * size);
            }
        }
        let old = std::mem::replace(&mut entries[self.position(entry.key)], entry);
        self.len.update(|len| len + u32::from(old.key == EMPTY.key));
    }

    /// A table that is emptied again and again shrinks to what is entered in between.
    fn clear(&self) {
        let (mut entries, len) = (self.entries.borrow_mut(), self.len.take() as usize);
        let size = entries.len();
        if len > 0 {
            entries.fill(EMPTY);
            if size > MOST_SIZE_FOR_FEW.max(4 * MOST_SPARSE * len) {
                self.resize(&mut entries, size / 2);
            }
        }
    }
}

/// The key for a plain object of a layout. Any other cell has another kind in the low byte.
fn shape_key(layout: Layout) -> u32 {
    layout.bits() << KEY_SHIFT | Kind::Object as u32
}

#[derive(Default)]
pub(crate) struct Caches {
    by_subject: RefCell<FxHashMap<Subject, FxHashMap<Question, Rc<Cache>>>>,
    /// The methods that have been entered since the last collection, which may be young.
    recent: RefCell<Vec<Method>>,
}

// SAFETY: a method that it does not report is old, and a full collection empties every table.
unsafe impl Trace for Caches {
    fn trace(&self, tracer: &mut Tracer) {
        self.recent.trace(tracer);
    }
}

impl Caches {
    /// Keeps a method alive until the next full collection. False if it may not be cached for now.
    pub(crate) fn keep(&self, method: Method) -> bool {
        let mut recent = self.recent.borrow_mut();
        let is_old = method.header().has(lazuli_gc::OLD.into());
        let has_room = recent.len() < MOST_RECENT;
        if !is_old && has_room {
            recent.push(method);
        }
        is_old || has_room
    }

    pub(crate) fn forget(&self, subject: Subject) {
        if let Some(caches) = self.by_subject.borrow().get(&subject) {
            caches.values().for_each(|cache| cache.clear());
        }
    }

    pub(crate) fn after_collection(&self, is_full: bool) {
        self.recent.borrow_mut().clear();
        if is_full {
            self.by_subject.borrow_mut().retain(|_, caches| {
                caches.retain(|_, cache| Rc::strong_count(cache) > 1);
                caches.values().for_each(|cache| cache.clear());
                !caches.is_empty()
            });
        }
    }
}

/// So that a table which is always missed does not grow a list without end.
const MOST_RECENT: usize = 1 << 14;

impl Cx {
    /// Whoever keeps it keeps alive the name or the class of its question too.
    pub fn cache_for(&self, question: Question) -> Rc<Cache> {
        let mut all = self.caches.by_subject.borrow_mut();
        all.entry(question.subject())
            .or_default()
            .entry(question)
            .or_insert_with(|| Rc::new(Cache::new(question)))
            .clone()
    }

    pub(super) fn cache_call(&self, cache: &Cache, receiver: Value, method: Method, count: u16) {
        let entry = match (method.callee().code, method.body()) {
            (Some(code), _) if code.exact_count == count.into() && !code.body.is_symbol_block => {
                code.get().entry.as_ptr().cast_const()
            }
            (_, MethodBody::Reader(_)) if count == 0 => &raw const READ_ATTRIBUTE,
            _ => &raw const DISPATCH[usize::from(count)],
        };
        if self.caches.keep(method) {
            cache.insert(Entry {
                key: receiver.class_key().bits(),
                word: entry as u64,
                value: method.value(),
                ..EMPTY
            });
        }
    }

    /// After a read, or after a store that has taken the object from one layout to another.
    pub(super) fn cache_variable(&self, cache: &Cache, name: Sym, before: Layout, after: Layout) {
        if let Some(slot) = self.shapes.find(after, name).filter(|slot| slot.overflow_index().is_none()) {
            let change = u64::from(after.bits().wrapping_sub(before.bits()) << object::LAYOUT_SHIFT);
            cache.insert(Entry {
                key: shape_key(before),
                offset: object::slot_offset(slot.inline.into()),
                word: change,
                ..EMPTY
            });
        }
    }

    /// Answers a question about a value's class, and caches that.
    pub(super) fn answer(&self, cache: &Cache, value: Value) -> Value {
        let (answer, may_be_kept) = match cache.question {
            Question::Method { name, may_be_private } => {
                let found =
                    self.method_of(value, name).filter(|it| may_be_private || it.visibility == Visibility::Public);
                (found.map_or(Value::NIL, Method::value), found.is_none_or(|method| self.caches.keep(method)))
            }
            Question::IsA(class) => (Value::bool(self.is_a(value, self.class_at(class))), true),
            Question::InstanceOf(class) => (Value::bool(self.class_of(value).index == class), true),
            Question::ClassOf => (self.class_of(value).value(), true),
            _ => unreachable!("the cache is for calls or for variables"),
        };
        if may_be_kept && !self.lookup_class(value).awaits_superclass() {
            cache.insert(Entry { key: value.class_key().bits(), value: answer, ..EMPTY });
        }
        answer
    }
}

static READ_ATTRIBUTE: CodeEntry = read_attribute;
static DISPATCH: [CodeEntry; MOST_ARGUMENTS as usize + 1] =
    [dispatch::<0>, dispatch::<1>, dispatch::<2>, dispatch::<3>, dispatch::<4>, dispatch::<5>, dispatch::<6>];

unsafe extern "C" fn read_attribute(
    cx: &mut Cx,
    this: Value,
    _: Value,
    _: usize,
    _: Option<Block>,
    callee: Value,
) -> Value {
    let name = callee.downcast::<super::MethodEntry>().map(|method| method.body());
    let Some(MethodBody::Reader(name)) = name else { unreachable!("only a reader is entered here") };
    cx.ivar(this, name).unwrap_or(Value::NIL)
}

/// Enters any method as if it were Ruby code with `COUNT` parameters.
unsafe extern "C" fn dispatch<const COUNT: usize>(
    cx: &mut Cx,
    this: Value,
    first: Value,
    rest: usize,
    block: Option<Block>,
    callee: Value,
) -> Value {
    // SAFETY: the convention for that many arguments, and the cache passes a method as the callee.
    let (method, pair): (Method, _) =
        unsafe { (std::mem::transmute::<Value, Method>(callee), [first, Value::from_bits(rest as u64)]) };
    let values: [Value; COUNT] = std::array::from_fn(|index| match index {
        // SAFETY: as above.
        1.. if COUNT > MOST_REGISTER_ARGUMENTS => unsafe { *(rest as *const Value).add(index) },
        _ => pair[index],
    });
    Value::from_result(cx.dispatch(method, this, Args::new(&values), block, true))
}
