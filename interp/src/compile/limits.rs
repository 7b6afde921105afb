//! How large a source may be, as `docs/limits.md` states it, and the native stack that this takes.
//!
//! Prism recurses in C and never looks at how much stack is left.

use std::time::Duration;

use corosensei::stack::DefaultStack;

use super::{Compiled, Compiler, Error, Options, compile};
use crate::bytecode::Register;
use crate::halt::HostLimits;
use crate::{Cx, Stack};

const MOST_BYTES: usize = 256 << 20;
/// Of the tree, where each link of a chain like `a && a && …` is a level, and so is each scope around an `eval`.
const MOST_LEVELS: usize = 40_000;
/// Any more would be taken for literals.
pub(super) const MOST_REGISTERS: Register = 32_000;

/// An `ensure` clause is copied to each way out, so one inside another doubles the code. A text that is compiled once
/// takes fewer steps than this.
const STEPS_PER_BYTE: usize = 15;
const SPARE_STEPS: usize = 2_000_000;

/// Prism refuses to nest further, and parses chains in a loop.
const MOST_PARSER_LEVELS: usize = 10_000;
/// What one byte, such as `[`, can cost by opening a level of nesting.
const STACK_PER_PARSER_LEVEL: usize = 4 << 10;
const STACK_PER_LEVEL: usize = 2 << 10;
/// Prism walks some chains recursively, however long they are.
const STACK_PER_BYTE: usize = 64;
/// Nor does it limit the nesting of parameters, as in `def f((a, (b)))`.
const STACK_PER_PARENTHESIS: usize = 256;

/// About what the tree and the bytecode take for a token and for a step.
const BYTES_PER_TOKEN: usize = 96;
const BYTES_PER_STEP: usize = 16;
/// The least that Prism takes for a token, and for a decimal literal by its length to the power of 1.585.
const NANOSECONDS_PER_TOKEN: f64 = 30.0;
const NANOSECONDS_FOR_DIGITS: f64 = 0.3;

impl Cx {
    /// Prism can neither be stopped nor told of a limit. So under a host, a text is refused if it is too large for those.
    pub fn check_room_to_parse(&mut self, text: &[u8]) -> crate::Result<()> {
        if !self.halting.is_possible {
            return Ok(());
        }
        self.check_allocation(text.len())?;
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        let (mut tokens, mut digit_work) = (0, 0.0);
        for token in text.chunk_by(|one, next| is_word(one) && is_word(next)).filter(|it| !it[0].is_ascii_whitespace())
        {
            tokens += 1;
            if token.len() > 1000 {
                self.check_halt()?;
                let digits = token.strip_prefix(b"0d").or(token.strip_prefix(b"0D")).unwrap_or(token);
                digit_work +=
                    (digits.iter().take_while(|it| matches!(it, b'0'..=b'9' | b'_')).count() as f64).powf(1.585);
            }
        }
        self.check_allocation(text.len() + tokens * BYTES_PER_TOKEN)?;
        let nanoseconds = tokens as f64 * NANOSECONDS_PER_TOKEN + digit_work * NANOSECONDS_FOR_DIGITS;
        self.check_time_for(Duration::from_nanos(nanoseconds as u64))
    }
}

/// What is left of the limits while one text is compiled.
pub(super) struct Allowance {
    levels: usize,
    /// A step is a node or an instruction.
    steps: usize,
    stack_limit: usize,
    pub host_limits: Option<HostLimits>,
}

impl Allowance {
    pub fn new(text: &[u8], options: &Options) -> Allowance {
        let most_bytes = options.host_limits.as_ref().map_or(usize::MAX, |limits| limits.most_bytes);
        Allowance {
            levels: MOST_LEVELS.saturating_sub(options.enclosing.len()),
            steps: (SPARE_STEPS + STEPS_PER_BYTE * text.len()).min(most_bytes / BYTES_PER_STEP),
            stack_limit: options.stack_limit,
            host_limits: options.host_limits.clone(),
        }
    }

    pub fn take_step(&mut self) {
        self.steps = self.steps.saturating_sub(1);
    }
}

impl Compiler<'_> {
    /// Runs `work` one level down the tree, unless compiling has failed or must.
    pub(super) fn descend<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.allowance.take_step();
        if self.allowance.levels == 0 || Stack::pointer() < self.allowance.stack_limit {
            self.fail("nesting too deep");
        } else if self.allowance.steps == 0 {
            self.fail("too much code to copy: nest fewer `ensure` clauses or `defined?`");
        } else if self.allowance.host_limits.as_ref().is_some_and(|limits| limits.pace().is_stopped()) {
            self.fail("halted");
        }
        if self.has_failed() {
            return None;
        }
        self.allowance.levels -= 1;
        let result = work(self);
        self.allowance.levels += 1;
        Some(result)
    }
}

/// Runs `parse`, on a stack of its own if the worst text of that length could overflow this one. It is given the limit
/// of its stack. The error tells why it could not run.
pub fn with_room_to_parse<T>(text: &[u8], stack_limit: usize, parse: impl FnOnce(usize) -> T) -> Result<T, String> {
    if text.len() > MOST_BYTES {
        return Err(format!("the source is longer than {} MiB", MOST_BYTES >> 20));
    }
    let needed = (text.len().min(MOST_PARSER_LEVELS) * STACK_PER_PARSER_LEVEL)
        .max(text.len().min(MOST_LEVELS) * STACK_PER_LEVEL)
        + text.len() * STACK_PER_BYTE
        + memchr::memchr_iter(b'(', text).count() * STACK_PER_PARENTHESIS;
    if needed <= Stack::pointer().saturating_sub(stack_limit) {
        return Ok(parse(stack_limit));
    }
    let stack = DefaultStack::new(needed + 2 * Stack::RESERVE)
        .map_err(|failure| format!("cannot make a stack for the parser: {failure}"))?;
    Ok(corosensei::on_stack(stack, || parse(Stack::pointer() - needed - Stack::RESERVE)))
}

/// Compiles a script's `text`, which may be of any depth.
pub fn compile_with_room(text: &[u8], options: &Options) -> Result<Compiled, Error> {
    with_room_to_parse(text, options.stack_limit, |stack_limit| {
        compile(text, &Options { stack_limit, ..options.clone() })
    })
    .map_err(|why| Error { message: format!("{}: {why}", options.path), is_encoding: false })?
}
