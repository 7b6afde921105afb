//! Finds enough native stack for Prism, which recurses in C and never looks at how much is left.

use corosensei::stack::DefaultStack;

use super::{Compiled, Error, Options, compile};
use crate::Stack;

/// What one byte, such as `[`, can cost by opening a level of nesting.
const BYTES_PER_LEVEL: usize = 4 << 10;
/// Prism refuses to nest further.
const MOST_LEVELS: usize = 10_000;
/// A chain like `a && a && …` is parsed in a loop, so it has no limit, but it is then walked recursively.
const BYTES_PER_CHAINED_BYTE: usize = 64;

/// Compiles a script's `text`, on a stack of its own if the worst text of that length could overflow this one.
pub fn compile_with_room(text: &[u8], options: &Options) -> Result<Compiled, Error> {
    let needed = text.len().min(MOST_LEVELS) * BYTES_PER_LEVEL + text.len() * BYTES_PER_CHAINED_BYTE;
    if needed <= Stack::pointer().saturating_sub(options.stack_limit) {
        return compile(text, options);
    }
    let stack = DefaultStack::new(needed + 2 * Stack::RESERVE).map_err(|failure| Error {
        message: format!("{}: cannot make a stack for the parser: {failure}", options.path),
        is_encoding: false,
    })?;
    corosensei::on_stack(stack, || {
        let stack_limit = Stack::pointer() - needed - Stack::RESERVE;
        compile(text, &Options { stack_limit, ..options.clone() })
    })
}
