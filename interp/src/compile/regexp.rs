//! Regexp literals. The core library knows their syntax, and lends the compiler a check of it.

use ruby_prism::{Node, NodeList};

use super::emit::ascii;
use super::literal::PIECE;
use super::{Compiler, Dest, Warning, on_node};
use crate::Encoding;
use crate::bytecode::{Helper, Literal, Opcode, Register, Text};
use crate::halt::HostLimits;

pub struct RegexpLiteral<'a> {
    pub source: &'a Text,
    /// As `Regexp#options` gives them.
    pub options: u32,
    /// It is only the text between two interpolations.
    pub is_fragment: bool,
    pub line: i32,
    pub host_limits: Option<&'a HostLimits>,
}

/// Adds a literal's warnings, and gives the message of its SyntaxError if it has one.
pub type RegexpCheck = fn(RegexpLiteral, &mut Vec<Warning>) -> Result<(), String>;

const NO_ENCODING: usize = 32;

/// A regexp literal's options, as `Regexp#options` gives them, and the encoding that a letter fixes.
macro_rules! regexp_options {
    ($node:expr) => {{
        let flags = [
            ($node.is_ignore_case(), 1),
            ($node.is_extended(), 2),
            ($node.is_multi_line(), 4),
            ($node.is_ascii_8bit(), NO_ENCODING),
        ];
        let letters = [
            ($node.is_utf_8(), Encoding::UTF_8),
            ($node.is_euc_jp(), Encoding::EUC_JP),
            ($node.is_windows_31j(), Encoding::WINDOWS_31J),
        ];
        let fixed = letters.into_iter().find(|it| it.0).map(|it| it.1);
        (
            flags.into_iter().filter(|it| it.0).map(|it| it.1).sum::<usize>() | if fixed.is_some() { 16 } else { 0 },
            fixed,
        )
    }};
}

impl<'pr> Compiler<'pr> {
    pub(super) fn regexp(&mut self, node: &Node<'pr>, dest: Dest) -> Option<()> {
        on_node!(node, |it| {
            as_regular_expression_node | as_match_last_line_node => Some({
                let (options, fixed) = regexp_options!(it);
                self.plain_regexp(node, Text::new(it.unescaped(), fixed.unwrap_or(self.encoding)), options, dest);
                self.match_last_line(node, dest)
            }),
            as_interpolated_regular_expression_node | as_interpolated_match_last_line_node => Some({
                let (options, fixed) = regexp_options!(it);
                let build = |this: &mut Self, dest| this.interpolated_regexp(node, &it.parts(), options, fixed, dest);
                let target = self.target(dest);
                if it.is_once() { self.once_for_all_threads(node, target, build) } else { build(self, target) }
                self.match_last_line(node, dest)
            }),
        });
        None
    }

    fn check_regexp(&mut self, node: &Node<'pr>, source: &Text, options: usize, is_fragment: bool) {
        let Some(check) = self.check_regexp else { return };
        let (line, host_limits) = (node.location().start_line(), self.allowance.host_limits.as_ref());
        if let Err(message) =
            check(RegexpLiteral { source, options: options as u32, is_fragment, line, host_limits }, &mut self.warnings)
        {
            self.failure.get_or_insert((line, message));
        }
    }

    fn plain_regexp(&mut self, node: &Node<'pr>, source: Text, options: usize, dest: Dest) {
        self.check_regexp(node, &source, options, false);
        self.once(dest, |this, dest| {
            let arguments = [this.literal(Literal::String(source)), this.number(options)];
            let made = this.support("regexp_literal", &arguments);
            this.copy(Some(dest), made);
        });
    }

    /// The text of a part that is written out, or is an interpolation of just a String literal.
    fn fragment(&self, part: &Node<'pr>, encoding: Encoding) -> Option<Text> {
        if let Some(written) = part.as_string_node() {
            let is_readable = written.unescaped().is_ascii() || encoding == self.encoding;
            return if is_readable { Some(Text::new(written.unescaped(), encoding)) } else { self.string_text(part) };
        }
        let statements: Vec<_> = part.as_embedded_statements_node()?.statements()?.body().iter().collect();
        if let [only] = &statements[..] { self.string_text(only) } else { None }
    }

    /// The parts stay apart until the regexp is made, since each may call for an encoding of its own.
    fn interpolated_regexp(
        &mut self,
        node: &Node<'pr>,
        parts: &NodeList<'pr>,
        options: usize,
        fixed: Option<Encoding>,
        dest: Register,
    ) {
        let is_binary = options & NO_ENCODING != 0 || self.encoding == Encoding::US_ASCII;
        let encoding = fixed.unwrap_or(if is_binary { Encoding::BINARY } else { self.encoding });
        let array = self.temporary();
        self.load(Some(array), Literal::String(Text::new("", encoding)));
        self.emit(Opcode::NewArray, array, 1, array, 0);
        let parts: Vec<_> = parts.iter().collect();
        for piece in parts.chunks(PIECE) {
            self.scoped(|this| {
                for part in piece {
                    let register = this.temporary();
                    if let Some(text) = this.fragment(part, encoding) {
                        this.check_regexp(node, &text, options, true);
                        this.load(Some(register), Literal::String(text));
                    } else {
                        this.scoped(|this| this.stringify(part, register, false));
                    }
                }
                this.helper_on(Some(array), Helper::ArrayAppend, array, piece.len() + 1);
            });
        }
        let options = self.number(options);
        let made = self.support("interpolated_regexp", &[array, options]);
        self.copy(Some(dest), made);
    }

    /// A regexp literal that stands as a condition is matched against `$_`.
    fn match_last_line(&mut self, node: &Node<'pr>, dest: Dest) {
        let is_condition =
            node.as_match_last_line_node().is_some() || node.as_interpolated_match_last_line_node().is_some();
        if let Some(dest) = dest.filter(|_| is_condition) {
            let line = self.temporary();
            self.read_named(Helper::GetGlobal, ascii("$_"), Some(line));
            self.emit_send(dest, dest, ascii("=~"), 0, &[line]);
        }
    }
}
