//! Walks the activations, making the frames of inlined calls and builtins from their saved PCs.

use std::ptr::NonNull;

use crate::abi::{CallSite, CallSites, Change, InlinedFrame, InlinedHome};
use crate::builtin::FrameUse;
use crate::bytecode::{BodyKind, CallInfo, Op};
use crate::frame::{Callee, Frame, FrameData, Record};
use crate::model::class::ClassData;
use crate::specials::{Home, Way};
use crate::{Class, Code, Cx, Gc, Method, Native, Trace, Value};

/// One logical frame.
#[derive(Clone, Copy)]
pub enum Activation {
    /// A builtin, or a Ruby method that is refusing its arguments.
    Builtin(Method),
    /// `frame` is missing where compiled code keeps the variables in registers.
    Ruby { code: Code, pc: u32, frame: Option<Frame>, home: Home },
}

/// One line of a backtrace, turned into text only when read.
#[derive(Clone, Copy, Trace)]
pub struct Location {
    /// The code that gives the label, or else the builtin that does.
    code: Option<Code>,
    method: Option<Method>,
    /// The code and PC that give file and line: for a builtin, its caller's.
    position: Option<(Code, u32)>,
}

/// Newest first.
#[derive(Trace)]
pub struct Backtrace(pub Vec<Location>);

impl Native for Backtrace {
    fn external_bytes(&self) -> usize {
        self.0.capacity() * size_of::<Location>()
    }
}

impl Location {
    pub fn at(code: Code, pc: u32) -> Location {
        Location { code: Some(code), method: None, position: Some((code, pc)) }
    }

    /// For its label alone.
    pub fn of(method: Method) -> Location {
        Location { code: None, method: Some(method), position: None }
    }

    pub fn source(&self) -> Option<&crate::bytecode::Source> {
        self.position.map(|(code, _)| &*code.get().body.source)
    }

    pub fn position(&self) -> Option<(Code, u32)> {
        self.position
    }

    pub fn path(&self) -> &str {
        self.source().map_or("ruby", |source| &source.path)
    }

    pub fn line(&self) -> i32 {
        self.position.map_or(0, |(code, pc)| code.body.line_at(pc))
    }

    /// The method's bare name, or what stands for one, such as `<main>`.
    pub fn base_label(&self, cx: &Cx) -> String {
        String::from_utf8_lossy(self.name(cx)).into_owned()
    }

    fn name<'a>(&self, cx: &'a Cx) -> &'a [u8] {
        match (self.code, self.method) {
            (Some(code), _) => &code.home().get().body.name.bytes,
            (None, method) => method.map_or(&[], |method| cx.symbol_bytes(method.original_name)),
        }
    }

    /// Whether it is a builtin's, in Rust or in Ruby.
    pub fn is_builtin(&self) -> bool {
        self.code.is_none_or(|code| code.body.is_hidden())
    }

    /// The class of its method.
    pub fn owner(&self) -> Option<Class> {
        self.code.map_or(self.method.map(|method| method.definer), |code| code.home().owner)
    }

    pub fn label(&self, cx: &Cx) -> String {
        let mut label = String::with_capacity(48);
        self.write_label(cx, &mut label);
        label
    }

    fn write_label(&self, cx: &Cx, out: &mut String) {
        match self.code.map_or(0, |code| code.enclosing().filter(|it| it.body.kind == BodyKind::Block).count()) {
            0 => {}
            1 => out.push_str("block in "),
            levels => out.extend(["block (", itoa::Buffer::new().format(levels), " levels) in "]),
        }
        let owner = self.owner();
        if let Some((name, mark)) = owner.and_then(qualifier) {
            out.extend([&*name, mark]);
        }
        out.push_str(&String::from_utf8_lossy(self.name(cx)));
    }

    pub fn to_string(&self, cx: &Cx) -> String {
        let mut line = String::with_capacity(self.path().len() + 64);
        self.write(cx, &mut line);
        line
    }

    /// Appends its line of a backtrace.
    pub fn write(&self, cx: &Cx, out: &mut String) {
        out.push_str(self.path());
        if self.position.is_some() {
            out.extend([":", itoa::Buffer::new().format(self.line())]);
        }
        out.push_str(":in '");
        self.write_label(cx, out);
        out.push('\'');
    }
}

/// `Foo` with `#` or `.`, for a class with a name.
fn qualifier(owner: Class) -> Option<(std::rc::Rc<str>, &'static str)> {
    let (class, mark) =
        if owner.is_singleton() { (owner.attached().downcast::<ClassData>()?, ".") } else { (owner, "#") };
    class.name().filter(|_| class.has_permanent_name()).map(|name| (name, mark))
}

#[inline(always)]
fn word_at(record: &Record, offset: u32) -> *const Value {
    (&raw const *record).wrapping_byte_add(offset as usize).cast()
}

/// # Safety
/// The record must be in a call whose site names a frame at `offset`. That was written before the call.
#[inline(always)]
unsafe fn frame_at(record: &Record, offset: u32) -> Frame {
    // SAFETY: the caller's promise.
    unsafe { word_at(record, offset).cast::<Frame>().read() }.current()
}

/// # Safety
/// The record must be in a call whose site has `home`.
#[inline(always)]
unsafe fn way_of(record: &Record, home: InlinedHome) -> Way {
    // SAFETY: each word that the site names was written before the call, with what the site says.
    unsafe {
        match home {
            InlinedHome::Frame(offset) => Way::Through(frame_at(record, offset)),
            InlinedHome::Block(offset) => {
                Callee::of(*word_at(record, offset)).parent.map_or(Way::Unknown, Way::Through)
            }
            InlinedHome::Inlined { distance, specials } => Way::Inlined {
                distance,
                word: specials.and_then(|at| NonNull::new(word_at(record, at.get()).cast_mut())),
            },
            InlinedHome::Unasked => Way::Unknown,
        }
    }
}

impl Cx {
    /// Visits the logical frames from `top` on, newest first, until `visit` gives an answer.
    ///
    /// # Safety
    /// `top` must be the newest record of a stack that is running or suspended.
    pub unsafe fn walk_from<T>(&self, top: *const Record, mut visit: impl FnMut(Activation) -> Option<T>) -> Option<T> {
        let mut next = top;
        // SAFETY: each record is linked while its activation lives, with a site stored before any call.
        while let Some(record) = unsafe { next.as_ref() } {
            // SAFETY: as above.
            let found = if let Some((site, frames)) = unsafe { CallSites::of_record(next) } {
                self.count_lookup(record, site, next == top);
                self.visit_compiled(record, site, frames, &mut visit)
            } else {
                record.callee.and_then(|method| visit(Activation::Builtin(method))).or_else(|| {
                    (record.site != Record::NATIVE).then_some(())?;
                    // SAFETY: the interpreter's frame follows its record.
                    let frame = unsafe { Frame::from_raw(next.add(1) as *mut FrameData) };
                    let (code, frame) = (frame.code(), frame.current());
                    let (pc, home) = (code.pc_of(record.site as *const Op), Home(Way::Through(frame)));
                    visit(Activation::Ruby { code, pc, frame: Some(frame), home })
                })
            };
            if found.is_some() {
                return found;
            }
            next = record.caller;
        }
        None
    }

    fn count_lookup(&self, record: &Record, site: &CallSite, starts_walk: bool) {
        if let Some(lookups) = site.lookups.as_ref().filter(|_| starts_walk) {
            lookups.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
        let has_builtin = if site.stores_callee { record.callee.is_some() } else { site.builtin.is_some() };
        self.lazy_frames.checks.update(|count| count + 1);
        self.lazy_frames.pushes.update(|count| count + u64::from(has_builtin));
    }

    /// The way to the caller's `$~` and `$_`, where that is compiled code of the program's own.
    #[inline(always)]
    pub(crate) fn way_of_compiled_caller(&self) -> Option<Way> {
        // SAFETY: the newest record is linked, and is in a call.
        let (record, (site, frames)) = unsafe { (&*self.stack.top, CallSites::of_record(self.stack.top)?) };
        let way = match (site.specials, frames.last()) {
            (Some(offset), _) => {
                Way::Inlined { distance: 0, word: NonNull::new(word_at(record, offset.get()).cast_mut()) }
            }
            // SAFETY: as above.
            (None, Some(last)) if last.code.body.acts_for_itself_at(last.pc) => unsafe { way_of(record, last.home) },
            _ => return None,
        };
        self.count_lookup(record, site, false);
        Some(way)
    }

    fn visit_compiled<T>(
        &self,
        record: &Record,
        site: &CallSite,
        frames: &[InlinedFrame],
        visit: &mut impl FnMut(Activation) -> Option<T>,
    ) -> Option<T> {
        let builtin = if site.stores_callee { record.callee } else { site.builtin };
        builtin.and_then(|method| visit(Activation::Builtin(method))).or_else(|| {
            frames.iter().rev().find_map(|inlined| {
                // SAFETY: the record is in the call of this site.
                let (frame, way) = unsafe {
                    (inlined.frame_offset.map(|offset| frame_at(record, offset.get())), way_of(record, inlined.home))
                };
                visit(Activation::Ruby { code: inlined.code, pc: inlined.pc, frame, home: Home(way) })
            })
        })
    }

    pub fn walk<T>(&self, visit: impl FnMut(Activation) -> Option<T>) -> Option<T> {
        // SAFETY: this is the running stack.
        unsafe { self.walk_from(self.stack.top, visit) }
    }

    /// The nearest code that is not part of the core library, its PC, and its frame.
    fn caller(&self) -> Option<(Code, u32, Option<Frame>)> {
        self.walk(|activation| match activation {
            Activation::Ruby { code, pc, frame, .. } if !code.body.is_hidden() => Some((code, pc, frame)),
            _ => None,
        })
    }

    pub fn caller_code(&self) -> Option<Code> {
        self.caller().map(|(code, ..)| code)
    }

    /// The caller's file and line.
    pub fn caller_position(&self) -> Option<(String, i32)> {
        self.caller().map(|(code, pc, _)| (code.body.source.path.clone(), code.body.line_at(pc)))
    }

    /// The caller's frame. Compiled code writes it for a call of a builtin that is declared with `frame` or `scope`.
    ///
    /// Where such a builtin is reached through others, as by `each(&method(:private))`, no declaration tells. So the
    /// caller's code notes it here, and from then on has its frame written for every call.
    pub fn caller_frame(&self) -> Option<Frame> {
        let (code, pc, frame) = self.walk(|activation| match activation {
            Activation::Ruby { code, pc, frame, .. } if code.body.acts_for_itself_at(pc) => Some((code, pc, frame)),
            _ => None,
        })?;
        let is_declared = match code.body.ops[pc as usize] {
            op if op.code.has_call() => self.frame_use_of(code.linked().sites[op.x as usize].name) != FrameUse::None,
            _ => frame.is_some(),
        };
        if (!is_declared || frame.is_none()) && !code.profile.shows_frame.replace(true) && frame.is_none() {
            self.announce(Change::Everything);
        }
        debug_assert!(frame.is_some(), "a builtin needs the frame of {}, which was not written", code.body.name);
        frame
    }

    pub fn capture_backtrace(&self) -> Gc<Backtrace> {
        // SAFETY: this is the running stack.
        let locations = unsafe { self.locations_from(self.stack.top, usize::MAX) };
        self.heap.note_external(locations.capacity() * size_of::<Location>());
        self.new_internal(Backtrace(locations))
    }

    /// The newest `limit` lines of a backtrace, or a few more.
    ///
    /// # Safety
    /// As for `walk_from`.
    pub unsafe fn locations_from(&self, top: *const Record, limit: usize) -> Vec<Location> {
        let mut found: Vec<Location> = Vec::with_capacity(limit.saturating_add(2).min(32));
        // Builtins at the end of `found`, from here on, wait for their caller's position.
        let mut placed = 0;
        let mut last_was_builtin = false;
        let visit = |activation| {
            let before = found.len();
            match activation {
                Activation::Builtin(method) if method.builtin().is_some_and(|builtin| builtin.is_hidden) => {}
                Activation::Builtin(method) => match method.callee().code.filter(|code| !code.body.is_hidden()) {
                    Some(code) => {
                        found.push(Location::at(code, u32::MAX));
                        placed = found.len();
                    }
                    None => found.push(Location::of(method)),
                },
                Activation::Ruby { code, pc, .. } => {
                    // A builtin that another reaches as a primitive is an internal step of that one.
                    if last_was_builtin && code.call_at(pc).is_some_and(|call| call.has(CallInfo::PRIMITIVE)) {
                        found.pop();
                    }
                    if !code.body.is_hidden() {
                        found.push(Location { code: Some(code), method: None, position: None });
                        found[placed..].iter_mut().for_each(|location| location.position = Some((code, pc)));
                        placed = found.len();
                    } else if code.body.kind == BodyKind::Method && !code.is_primitive() {
                        found.push(Location { code: Some(code), method: None, position: None });
                        last_was_builtin = true;
                        return None;
                    }
                }
            }
            last_was_builtin = found.len() > before && placed < found.len();
            (placed >= limit).then_some(())
        };
        // SAFETY: the caller's promise.
        unsafe { self.walk_from(top, visit) };
        found
    }
}
