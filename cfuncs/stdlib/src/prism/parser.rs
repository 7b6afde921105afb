//! One run of Prism, through its C API: the `ruby-prism` crate tells neither tokens nor the types of diagnostics.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::marker::PhantomData;

use ruby_prism::Node;
use ruby_prism_sys as sys;
use sys::{pm_diagnostic_t, pm_location_t, pm_parser_t};

#[repr(C)]
struct RawToken {
    kind: c_int,
    start: *const u8,
    end: *const u8,
}

type OnToken = unsafe extern "C" fn(*mut pm_parser_t, *const RawToken, *mut c_void);

unsafe extern "C" {
    fn pm_parser_lex_callback_set(parser: *mut pm_parser_t, call: Option<OnToken>, data: *mut c_void);
    fn pm_parser_lex_state(parser: *const pm_parser_t) -> c_int;
    fn pm_parser_encoding_name(parser: *const pm_parser_t) -> *const c_char;
    fn pm_token_type(kind: c_int) -> *const c_char;
}

pub struct Settings {
    pub path: CString,
    pub encoding: CString,
    pub version: CString,
    pub line: i32,
    pub frozen_string_literal: Option<bool>,
    pub command_line: u8,
    pub locks_encoding: bool,
    pub is_main_script: bool,
    pub is_partial: bool,
    /// What each scope around the text forwards, and its locals.
    pub scopes: Vec<(u8, Vec<Vec<u8>>)>,
}

pub struct Token {
    pub kind: &'static CStr,
    pub location: pm_location_t,
    pub state: c_int,
}

pub struct Diagnostic<'a> {
    pub kind: &'a CStr,
    pub message: &'a CStr,
    pub location: pm_location_t,
    pub level: u32,
}

pub struct Parsed<'a> {
    arena: *mut sys::pm_arena_t,
    options: *mut sys::pm_options_t,
    parser: *mut pm_parser_t,
    root: *mut sys::pm_node_t,
    pub tokens: Vec<Token>,
    /// The parser points into the text and the settings.
    input: PhantomData<&'a [u8]>,
}

unsafe extern "C" fn keep_token(parser: *mut pm_parser_t, token: *const RawToken, tokens: *mut c_void) {
    // SAFETY: Prism passes itself, a token of its text, and the list that it was given. Names of types are constants.
    unsafe {
        let RawToken { kind, start, end } = *token;
        let location = pm_location_t {
            start: start.offset_from(sys::pm_parser_start(parser)) as u32,
            length: end.offset_from(start) as u32,
        };
        let token = Token { kind: CStr::from_ptr(pm_token_type(kind)), location, state: pm_parser_lex_state(parser) };
        (*tokens.cast::<Vec<Token>>()).push(token);
    }
}

/// # Safety
/// The options must be new, and must not outlive the settings.
unsafe fn apply(options: *mut sys::pm_options_t, settings: &Settings) {
    // SAFETY: the caller's promise. Each index is below the count that its list was made with.
    unsafe {
        sys::pm_options_filepath_set(options, settings.path.as_ptr());
        if !settings.encoding.is_empty() {
            sys::pm_options_encoding_set(options, settings.encoding.as_ptr());
        }
        sys::pm_options_version_set(options, settings.version.as_ptr(), settings.version.count_bytes());
        sys::pm_options_line_set(options, settings.line);
        if let Some(is_frozen) = settings.frozen_string_literal {
            sys::pm_options_frozen_string_literal_set(options, is_frozen);
        }
        sys::pm_options_command_line_set(options, settings.command_line);
        sys::pm_options_encoding_locked_set(options, settings.locks_encoding);
        sys::pm_options_main_script_set(options, settings.is_main_script);
        sys::pm_options_partial_script_set(options, settings.is_partial);
        if settings.scopes.is_empty() || !sys::pm_options_scopes_init(options, settings.scopes.len()) {
            return;
        }
        for (index, (forwarding, locals)) in settings.scopes.iter().enumerate() {
            let scope = sys::pm_options_scope_mut(options, index);
            sys::pm_options_scope_init(scope, locals.len());
            sys::pm_options_scope_forwarding_set(scope, *forwarding);
            for (index, name) in locals.iter().enumerate() {
                sys::pm_string_init(sys::pm_options_scope_local_mut(scope, index), name.as_ptr().cast(), name.len());
            }
        }
    }
}

/// The entries of one of the parser's linked lists.
///
/// # Safety
/// `next` must be the function for that list, which must outlive the iterator.
unsafe fn linked<T>(
    first: *const T,
    next: unsafe extern "C" fn(*const T) -> *const T,
) -> impl Iterator<Item = *const T> {
    let unless_null = |entry: *const T| (!entry.is_null()).then_some(entry);
    // SAFETY: the caller's promise.
    std::iter::successors(unless_null(first), move |&entry| unless_null(unsafe { next(entry) }))
}

impl<'a> Parsed<'a> {
    /// It needs the stack of `with_room_to_parse`.
    pub fn new(text: &'a [u8], settings: &'a Settings, keeps_tokens: bool) -> Parsed<'a> {
        let mut tokens = Vec::new();
        // SAFETY: the text and the settings outlive the parser, and it forgets the list of tokens before that moves.
        unsafe {
            let (arena, options) = (sys::pm_arena_new(), sys::pm_options_new());
            apply(options, settings);
            let parser = sys::pm_parser_new(arena, text.as_ptr(), text.len(), options);
            pm_parser_lex_callback_set(parser, keeps_tokens.then_some(keep_token), (&raw mut tokens).cast());
            let root = sys::pm_parse(parser);
            pm_parser_lex_callback_set(parser, None, std::ptr::null_mut());
            Parsed { arena, options, parser, root, tokens, input: PhantomData }
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node::ProgramNode { parser: self.parser, pointer: self.root.cast(), marker: PhantomData }
    }

    pub fn encoding(&self) -> &CStr {
        // SAFETY: the name is a constant.
        unsafe { CStr::from_ptr(pm_parser_encoding_name(self.parser)) }
    }

    pub fn line_offsets(&self) -> &[u32] {
        // SAFETY: the list belongs to the parser, and always has the first line.
        unsafe {
            let list = &*sys::pm_parser_line_offsets(self.parser);
            std::slice::from_raw_parts(list.offsets, list.size)
        }
    }

    /// From `__END__` on.
    pub fn data(&self) -> Option<pm_location_t> {
        // SAFETY: the location belongs to the parser.
        Some(unsafe { *sys::pm_parser_data_loc(self.parser) }).filter(|location| location.length > 0)
    }

    /// Each with whether it is between `=begin` and `=end`.
    pub fn comments(&self) -> Vec<(pm_location_t, bool)> {
        // SAFETY: the list belongs to the parser.
        unsafe {
            let comments = linked(sys::pm_parser_comments_first(self.parser), sys::pm_comment_next);
            comments
                .map(|it| {
                    (
                        sys::pm_comment_location(it),
                        sys::pm_comment_type(it) == sys::pm_comment_type_t::PM_COMMENT_EMBDOC,
                    )
                })
                .collect()
        }
    }

    /// The key and the value of each.
    pub fn magic_comments(&self) -> Vec<[pm_location_t; 2]> {
        // SAFETY: the list belongs to the parser.
        unsafe {
            let comments = linked(sys::pm_parser_magic_comments_first(self.parser), sys::pm_magic_comment_next);
            comments.map(|it| [sys::pm_magic_comment_key(it), sys::pm_magic_comment_value(it)]).collect()
        }
    }

    /// The errors, and the warnings.
    pub fn diagnostics(&self) -> [Vec<Diagnostic<'_>>; 2] {
        // SAFETY: the lists and their texts belong to the parser.
        unsafe {
            let read = |entry: *const pm_diagnostic_t, level: u32| Diagnostic {
                kind: CStr::from_ptr(sys::pm_diagnostic_type(entry)),
                message: CStr::from_ptr(sys::pm_diagnostic_message(entry)),
                location: sys::pm_diagnostic_location(entry),
                level,
            };
            let errors = linked(sys::pm_parser_errors_first(self.parser), sys::pm_diagnostic_next);
            let warnings = linked(sys::pm_parser_warnings_first(self.parser), sys::pm_diagnostic_next);
            [
                errors.map(|it| read(it, sys::pm_diagnostic_error_level(it) as u32)).collect(),
                warnings.map(|it| read(it, sys::pm_diagnostic_warning_level(it) as u32)).collect(),
            ]
        }
    }
}

impl Drop for Parsed<'_> {
    fn drop(&mut self) {
        // SAFETY: all three are ours, and the parser goes before what it points to.
        unsafe {
            sys::pm_parser_free(self.parser);
            sys::pm_arena_free(self.arena);
            sys::pm_options_free(self.options);
        }
    }
}
