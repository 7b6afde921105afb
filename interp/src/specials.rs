//! `$~` and `$_`: whose they are when a builtin reads or writes them.
//!
//! They belong to a method's activation, which its blocks share. No builtin declares that it uses them. Compiled code
//! keeps each activation's in a word of the native frame that the saved PC names, so every builtin finds them at
//! any call, however it was reached.
//!
//! A builtin that is written in Ruby stands for a C function, which has none of its own. What it does on its caller's
//! behalf goes to that caller: an open call such as `pattern === item`, a primitive, a `yield`, an assignment. That holds
//! inside its blocks too, whatever code lies between them and it on the stack. What it does for itself, by a
//! [sealed](crate::sealing) call, stays with it.

use std::cell::Cell;
use std::ptr::NonNull;

use crate::backtrace::Activation;
use crate::bytecode::{Body, CallInfo, Helper, Opcode};
use crate::frame::Frame;
use crate::heap::accessors;
use crate::{Cx, Gc, Native, Trace, Value, Visibility};

/// The rarely used variables of a scope, made on first write.
#[derive(Trace, Default)]
pub struct Specials {
    /// `$~`.
    last_match: Cell<Value>,
    /// `$_`.
    last_line: Cell<Value>,
    /// A Hash of the flip-flops that are on, or nil.
    flip_flops: Cell<Value>,
    /// What `private` and its kin set when given no names.
    #[trace(unsafe_skip)]
    visibility: Cell<Option<Visibility>>,
    is_module_function: Cell<bool>,
}

accessors!(Specials {
    last_match, pub set_last_match: Value;
    last_line, pub set_last_line: Value;
    flip_flops, pub(crate) set_flip_flops: Value;
    visibility, pub set_visibility: Option<Visibility>;
    is_module_function, pub set_is_module_function: bool;
});

impl Native for Specials {}

/// The way from an activation to that of the method, class body or file that it is written in.
#[derive(Clone, Copy)]
pub struct Home(pub(crate) Way);

#[derive(Clone, Copy)]
pub(crate) enum Way {
    /// The end of this frame's chain.
    Through(Frame),
    /// It is `distance` logical frames up in the same compiled code, which has its specials in `word`.
    Inlined { distance: u8, word: Option<NonNull<Value>> },
    /// The compiler has ruled out that anything asks.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    ReadMatch,
    Other,
}

/// What a walk is passing over, to get to the caller of a builtin from one of that builtin's blocks.
#[derive(Clone, Copy)]
enum Skip {
    Frames(u8),
    Past(Frame),
}

impl Body {
    /// Whether a builtin that the instruction at `pc` calls takes this code for its caller, and not what called this.
    #[inline]
    pub fn acts_for_itself_at(&self, pc: u32) -> bool {
        let is_sealed = || self.call_at(pc).is_some_and(|call| call.has(CallInfo::SEALED));
        !self.is_symbol_block && (!self.source.is_builtin || is_sealed())
    }

    /// A builtin that reads `$1` means its own.
    pub fn reads_global_at(&self, pc: u32) -> bool {
        let op = self.ops[pc as usize];
        op.code == Opcode::Helper && Helper::ALL[op.x as usize] == Helper::GetGlobal
    }
}

impl Cx {
    /// The way to the specials that the running builtin means. There is none if no Ruby code is running.
    #[inline(always)]
    fn caller_home(&self, wanted: Use) -> Option<Way> {
        self.way_of_compiled_caller().or_else(|| self.search_for_home(wanted))
    }

    #[inline(never)]
    fn search_for_home(&self, wanted: Use) -> Option<Way> {
        let mut skip = Skip::Frames(0);
        self.walk(|activation| {
            let Activation::Ruby { code, pc, frame, home: Home(way) } = activation else { return None };
            match skip {
                Skip::Frames(0) => {}
                Skip::Frames(left) => {
                    skip = Skip::Frames(left - 1);
                    return None;
                }
                Skip::Past(awaited) => {
                    if frame.is_some_and(|frame| frame.is_same(awaited)) {
                        skip = Skip::Frames(0);
                    }
                    return None;
                }
            }
            if code.body.acts_for_itself_at(pc) || wanted == Use::ReadMatch && code.body.reads_global_at(pc) {
                return Some(way);
            }
            skip = match way {
                _ if code.parent.is_none() || code.body.is_symbol_block => Skip::Frames(0),
                // A lazy enumerator's block outlives its builtin, and then acts for whoever runs it.
                Way::Through(frame) if !self.is_running(frame.home(), |_, _| true) => Skip::Frames(0),
                Way::Through(frame) => Skip::Past(frame.home()),
                Way::Inlined { distance, .. } => Skip::Frames(distance),
                Way::Unknown => return Some(way),
            };
            None
        })
    }

    fn existing_specials_for(&self, wanted: Use) -> Option<Gc<Specials>> {
        match self.caller_home(wanted)? {
            Way::Through(frame) => self.specials_in_place_of(frame.home()).or(frame.home().existing_specials()),
            // SAFETY: the word is in the native frame of an activation that is running.
            Way::Inlined { word: Some(word), .. } => unsafe { word.read() }.downcast(),
            Way::Inlined { word: None, .. } | Way::Unknown => missing(),
        }
    }

    /// The caller's `$~` and `$_`, for reading `$_`.
    pub fn existing_caller_specials(&self) -> Option<Gc<Specials>> {
        self.existing_specials_for(Use::Other)
    }

    /// The caller's `$~` and `$_`, for writing.
    pub fn caller_specials(&self) -> Option<Gc<Specials>> {
        match self.caller_home(Use::Other)? {
            Way::Through(frame) => Some(self.specials_of(frame)),
            Way::Inlined { word: Some(word), .. } => {
                // SAFETY: the word is in the native frame of an activation that is running.
                let existing = unsafe { word.read() }.downcast();
                let specials = existing.unwrap_or_else(|| self.new_internal(Specials::default()));
                // SAFETY: as above. The collector scans the stack.
                unsafe { word.write(specials.value()) };
                Some(specials)
            }
            Way::Inlined { word: None, .. } | Way::Unknown => missing(),
        }
    }

    /// The `$~` and `$_` that code in `frame` sees on the running fiber.
    #[inline]
    pub fn specials_of(&self, frame: Frame) -> Gc<Specials> {
        let home = frame.home();
        self.specials_in_place_of(home).unwrap_or_else(|| home.specials(self))
    }

    fn specials_in_place_of(&self, home: Frame) -> Option<Gc<Specials>> {
        self.fiber_specials.filter(|(frame, _)| frame.is_same(home)).map(|(_, specials)| specials)
    }

    pub fn last_match(&self) -> Value {
        self.existing_specials_for(Use::ReadMatch).map_or(Value::NIL, |it| it.last_match())
    }

    pub fn set_last_match(&self, found: Value) {
        if let Some(specials) = self.caller_specials() {
            specials.set_last_match(found);
        }
    }
}

#[cold]
fn missing() -> Option<Gc<Specials>> {
    debug_assert!(false, "a saved PC does not lead to the $~ and $_ of its code");
    None
}
