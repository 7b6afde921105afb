//! How large a source may be, as `docs/limits.md` states it, and the native stack that this takes.
//!
//! Prism recurses in C and never looks at how much stack is left.

use corosensei::stack::DefaultStack;

use super::{Compiled, Compiler, Error, Options, compile};
use crate::Stack;
use crate::bytecode::Register;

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

/// What is left of the limits while one text is compiled.
pub(super) struct Allowance {
    levels: usize,
    /// A step is a node or an instruction.
    steps: usize,
    stack_limit: usize,
}

impl Allowance {
    pub fn new(text: &[u8], options: &Options) -> Allowance {
        Allowance {
            levels: MOST_LEVELS.saturating_sub(options.enclosing.len()),
            steps: SPARE_STEPS + STEPS_PER_BYTE * text.len(),
            stack_limit: options.stack_limit,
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
        + text.iter().filter(|&&byte| byte == b'(').count() * STACK_PER_PARENTHESIS;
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
