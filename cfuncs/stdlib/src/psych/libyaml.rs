//! A safe interface to the Rust translation of libyaml, whose events, layout and messages are CRuby's.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

#[allow(clippy::unsafe_removed_from_name, reason = "its functions are declared unsafe")]
use unsafe_libyaml_norway as sys;

pub type Name<'a> = Option<Cow<'a, CStr>>;

/// Styles and encodings have the numbers of Psych's constants.
pub enum Event<'a> {
    StreamStart { encoding: u32 },
    StreamEnd,
    DocumentStart { version: Option<[i32; 2]>, directives: Vec<[CString; 2]>, is_implicit: bool },
    DocumentEnd { is_implicit: bool },
    Alias(Name<'a>),
    Scalar { text: &'a [u8], anchor: Name<'a>, tag: Name<'a>, is_plain: bool, is_quoted: bool, style: u32 },
    Start { is_mapping: bool, anchor: Name<'a>, tag: Name<'a>, is_implicit: bool, style: u32 },
    End { is_mapping: bool },
}

pub struct SyntaxError {
    pub line: u64,
    pub column: u64,
    pub offset: u64,
    pub problem: Name<'static>,
    pub context: Name<'static>,
}

/// # Safety
/// `text` must be null, or a C string that lasts for `'a`.
unsafe fn name<'a, T>(text: *const T) -> Name<'a> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.into())
}

/// Room for the next part of the input. Leaving it empty ends the input.
pub struct Buffer<'a> {
    room: &'a mut [MaybeUninit<u8>],
    len: usize,
}

impl Buffer<'_> {
    pub fn capacity(&self) -> usize {
        self.room.len()
    }

    /// It takes as many as fit, and says how many.
    pub fn fill(&mut self, bytes: &[u8]) -> usize {
        self.room.iter_mut().zip(bytes).for_each(|(slot, &byte)| _ = slot.write(byte));
        self.len = bytes.len().min(self.room.len());
        self.len
    }
}

/// Giving false stops the parser with an error.
pub type Read<'a> = &'a mut dyn FnMut(&mut Buffer) -> bool;

/// The start of libyaml's `yaml_parser_t`, which is `repr(C)`, up to the field that the translation keeps private.
#[repr(C)]
struct ParserStart {
    error: u32,
    problem: [usize; 2],
    problem_value: i32,
    problem_mark: sys::yaml_mark_t,
    context: usize,
    context_mark: sys::yaml_mark_t,
    reader: [usize; 5],
    is_at_end: bool,
    buffers: [usize; 9],
    encoding: u32,
    offset: u64,
    mark: sys::yaml_mark_t,
}

const _: () = assert!(size_of::<ParserStart>() < size_of::<sys::yaml_parser_t>());

pub struct Parser {
    /// It points to itself, so it stays behind a raw pointer.
    raw: *mut sys::yaml_parser_t,
    /// While `next` runs, it holds the address of that call's [`Read`].
    reader: *mut *mut c_void,
    event: sys::yaml_event_t,
}

/// # Safety
/// `reader` must be that of a parser whose `next` is running, and `buffer` must have room for `size` bytes.
unsafe fn read(reader: *mut c_void, buffer: *mut u8, size: u64, filled: *mut u64) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        let mut buffer = Buffer { room: std::slice::from_raw_parts_mut(buffer.cast(), size as usize), len: 0 };
        let is_read = (*(*reader.cast::<*mut c_void>()).cast::<Read>())(&mut buffer);
        *filled = buffer.len as u64;
        is_read.into()
    }
}

impl Parser {
    /// `encoding` is 0 to have a byte order mark tell it.
    pub fn new(encoding: u32) -> Parser {
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        let reader: *mut *mut c_void = Box::into_raw(Box::new(null_mut()));
        let encodings = [sys::YAML_UTF8_ENCODING, sys::YAML_UTF16LE_ENCODING, sys::YAML_UTF16BE_ENCODING];
        // SAFETY: `raw` has room for a parser, and `reader` lasts as long. An event of zeros is the empty one.
        unsafe {
            assert!(sys::yaml_parser_initialize(raw).ok);
            sys::yaml_parser_set_input(raw, read, reader.cast());
            if let Some(known) = encodings.into_iter().find(|&it| it as u32 == encoding) {
                sys::yaml_parser_set_encoding(raw, known);
            }
            Parser { raw, reader, event: std::mem::zeroed() }
        }
    }

    /// The index, line and column that the scanner has reached, which may be some tokens past the last event.
    pub fn mark(&self) -> [u64; 3] {
        // SAFETY: the parser is initialized, and starts with those fields.
        let mark = unsafe { (*self.raw.cast::<ParserStart>()).mark };
        [mark.index, mark.line, mark.column]
    }

    /// Goes to the next event, and gives the line and column of its start and of its end.
    pub fn next(&mut self, mut read: Read) -> Result<[u64; 4], SyntaxError> {
        // SAFETY: the parser is initialized, nothing borrows the last event any more, and messages are static. libyaml
        // reads only within this call.
        unsafe {
            *self.reader = (&raw mut read).cast();
            sys::yaml_event_delete(&mut self.event);
            if !sys::yaml_parser_parse(self.raw, &mut self.event).ok {
                let parser = &*self.raw;
                let (mark, offset) = (parser.context_mark, parser.problem_offset);
                let (problem, context) = (name(parser.problem), name(parser.context));
                return Err(SyntaxError { line: mark.line + 1, column: mark.column + 1, offset, problem, context });
            }
        }
        let (start, end) = (self.event.start_mark, self.event.end_mark);
        Ok([start.line, start.column, end.line, end.column])
    }

    pub fn current(&self) -> Event<'_> {
        let data = &self.event.data;
        // SAFETY: the event's type says which member is set, and what that points to lasts until the next event.
        unsafe {
            match self.event.type_ {
                sys::YAML_STREAM_START_EVENT => Event::StreamStart { encoding: data.stream_start.encoding as u32 },
                sys::YAML_DOCUMENT_START_EVENT => {
                    let (it, mut directives) = (data.document_start, Vec::new());
                    let mut at = it.tag_directives.start;
                    while at != it.tag_directives.end {
                        directives
                            .push([(*at).handle, (*at).prefix].map(|it| name(it).unwrap_or_default().into_owned()));
                        at = at.add(1);
                    }
                    let version = it.version_directive.as_ref().map(|it| [it.major, it.minor]);
                    Event::DocumentStart { version, directives, is_implicit: it.implicit }
                }
                sys::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd { is_implicit: data.document_end.implicit },
                sys::YAML_ALIAS_EVENT => Event::Alias(name(data.alias.anchor)),
                sys::YAML_SCALAR_EVENT => Event::Scalar {
                    text: std::slice::from_raw_parts(data.scalar.value, data.scalar.length as usize),
                    anchor: name(data.scalar.anchor),
                    tag: name(data.scalar.tag),
                    is_plain: data.scalar.plain_implicit,
                    is_quoted: data.scalar.quoted_implicit,
                    style: data.scalar.style as u32,
                },
                sys::YAML_SEQUENCE_START_EVENT => {
                    let it = data.sequence_start;
                    let (anchor, tag, style) = (name(it.anchor), name(it.tag), it.style as u32);
                    Event::Start { is_mapping: false, anchor, tag, is_implicit: it.implicit, style }
                }
                sys::YAML_MAPPING_START_EVENT => {
                    let it = data.mapping_start;
                    let (anchor, tag, style) = (name(it.anchor), name(it.tag), it.style as u32);
                    Event::Start { is_mapping: true, anchor, tag, is_implicit: it.implicit, style }
                }
                sys::YAML_SEQUENCE_END_EVENT => Event::End { is_mapping: false },
                sys::YAML_MAPPING_END_EVENT => Event::End { is_mapping: true },
                _ => Event::StreamEnd,
            }
        }
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: both are initialized, and the pointers came from Boxes.
        unsafe {
            sys::yaml_event_delete(&mut self.event);
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.reader));
            drop(Box::from_raw(self.raw));
        }
    }
}

pub struct Emitter {
    raw: *mut sys::yaml_emitter_t,
    output: *mut Vec<u8>,
    /// libyaml cannot go on after an error.
    failure: Option<Cow<'static, CStr>>,
}

/// # Safety
/// `output` must be an emitter's own, and `bytes` must have that length.
unsafe fn write(output: *mut c_void, bytes: *mut u8, len: u64) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { (*output.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(bytes, len as usize)) };
    1
}

fn starts_wide_character(byte: &u8) -> bool {
    *byte >= 0xF0
}

/// The original libyaml writes characters beyond U+FFFF as escapes in double quotes, and the translation does not.
fn escape_wide(output: Vec<u8>) -> Vec<u8> {
    let text = output.iter().any(starts_wide_character).then(|| str::from_utf8(&output).ok()).flatten();
    let spell = |it: char| if it > '\u{FFFF}' { format!("\\U{:08X}", u32::from(it)) } else { it.into() };
    text.map(|text| text.chars().map(spell).collect::<String>().into_bytes()).unwrap_or(output)
}

fn pick<T: Copy>(choices: &[T], index: u32) -> T {
    *choices.get(index as usize).unwrap_or(&choices[0])
}

impl Emitter {
    pub fn new(indent: i32, width: i32, is_canonical: bool) -> Emitter {
        let raw = Box::into_raw(Box::<sys::yaml_emitter_t>::new_uninit()).cast();
        let output = Box::into_raw(Box::<Vec<u8>>::default());
        // SAFETY: `raw` has room for an emitter, and `output` lasts as long.
        unsafe {
            assert!(sys::yaml_emitter_initialize(raw).ok);
            sys::yaml_emitter_set_unicode(raw, true);
            sys::yaml_emitter_set_indent(raw, indent);
            sys::yaml_emitter_set_width(raw, width);
            sys::yaml_emitter_set_canonical(raw, is_canonical);
            sys::yaml_emitter_set_output(raw, write, output.cast());
        }
        Emitter { raw, output, failure: None }
    }

    /// Returns the text that is ready, which is seldom any before a document's end.
    pub fn emit(&mut self, event: &Event) -> Result<Vec<u8>, Cow<'static, CStr>> {
        if self.failure.is_none() {
            self.failure = match initialize(event) {
                None => Some(c"invalid text in a YAML event".into()),
                // SAFETY: the emitter is initialized and takes over the event, and messages are static.
                Some(mut event) => unsafe {
                    let is_done = sys::yaml_emitter_emit(self.raw, &mut event).ok;
                    let emitter = &*self.raw;
                    (!is_done).then(|| name(emitter.problem).unwrap_or_default())
                },
            };
        }
        // SAFETY: libyaml writes there only during a call.
        self.failure.clone().map_or_else(|| Ok(escape_wide(std::mem::take(unsafe { &mut *self.output }))), Err)
    }
}

fn initialize(event: &Event) -> Option<sys::yaml_event_t> {
    let pointer = |name: &Name| name.as_deref().map_or(null(), |it| it.as_ptr().cast::<u8>());
    let mut made = MaybeUninit::uninit();
    let raw = made.as_mut_ptr();
    // SAFETY: each call copies the texts, and on success fills in the event. The directives are plain data.
    unsafe {
        let outcome = match *event {
            Event::StreamStart { encoding } => {
                let all = [
                    sys::YAML_ANY_ENCODING,
                    sys::YAML_UTF8_ENCODING,
                    sys::YAML_UTF16LE_ENCODING,
                    sys::YAML_UTF16BE_ENCODING,
                ];
                sys::yaml_stream_start_event_initialize(raw, pick(&all, encoding))
            }
            Event::StreamEnd => sys::yaml_stream_end_event_initialize(raw),
            Event::DocumentStart { version, ref directives, is_implicit } => {
                let mut numbers: sys::yaml_version_directive_t = std::mem::zeroed();
                [numbers.major, numbers.minor] = version.unwrap_or_default();
                let numbers = if version.is_some() { &raw mut numbers } else { null_mut() };
                let directive = |texts: &[CString; 2]| {
                    let mut it: sys::yaml_tag_directive_t = std::mem::zeroed();
                    [it.handle, it.prefix] = texts.each_ref().map(|text| text.as_ptr().cast_mut().cast());
                    it
                };
                let mut directives: Vec<_> = directives.iter().map(directive).collect();
                let range = directives.as_mut_ptr_range();
                sys::yaml_document_start_event_initialize(raw, numbers, range.start, range.end, is_implicit)
            }
            Event::DocumentEnd { is_implicit } => sys::yaml_document_end_event_initialize(raw, is_implicit),
            Event::Alias(ref anchor) => sys::yaml_alias_event_initialize(raw, anchor.as_ref()?.as_ptr().cast()),
            Event::Scalar { text, ref anchor, ref tag, is_plain, is_quoted, style } => {
                let styles = [
                    sys::YAML_ANY_SCALAR_STYLE,
                    sys::YAML_PLAIN_SCALAR_STYLE,
                    sys::YAML_SINGLE_QUOTED_SCALAR_STYLE,
                    sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
                    sys::YAML_LITERAL_SCALAR_STYLE,
                    sys::YAML_FOLDED_SCALAR_STYLE,
                ];
                let (anchor, tag, len) = (pointer(anchor), pointer(tag), text.len().try_into().ok()?);
                let style = pick(&styles, if text.iter().any(starts_wide_character) { 3 } else { style });
                sys::yaml_scalar_event_initialize(raw, anchor, tag, text.as_ptr(), len, is_plain, is_quoted, style)
            }
            Event::Start { is_mapping: false, ref anchor, ref tag, is_implicit, style } => {
                let style = if style == 2 { sys::YAML_FLOW_SEQUENCE_STYLE } else { sys::YAML_BLOCK_SEQUENCE_STYLE };
                sys::yaml_sequence_start_event_initialize(raw, pointer(anchor), pointer(tag), is_implicit, style)
            }
            Event::Start { is_mapping: true, ref anchor, ref tag, is_implicit, style } => {
                let style = if style == 2 { sys::YAML_FLOW_MAPPING_STYLE } else { sys::YAML_BLOCK_MAPPING_STYLE };
                sys::yaml_mapping_start_event_initialize(raw, pointer(anchor), pointer(tag), is_implicit, style)
            }
            Event::End { is_mapping: false } => sys::yaml_sequence_end_event_initialize(raw),
            Event::End { is_mapping: true } => sys::yaml_mapping_end_event_initialize(raw),
        };
        outcome.ok.then(|| made.assume_init())
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: the emitter is initialized, and both pointers came from a Box.
        unsafe {
            sys::yaml_emitter_delete(self.raw);
            drop((Box::from_raw(self.raw), Box::from_raw(self.output)));
        }
    }
}
