//! Where a poll may run other Ruby code: another thread, a trap, a finalizer.
//!
//! The program's own code may be left at any poll. A builtin that is written in Ruby is one step to everyone else, as
//! a C function is, except in a loop whose rounds run code of the program's choosing: by a `yield` that leads to the
//! program's block, or by an open call such as `each` or `write`. Every loop that a program can make endless is one of
//! those. Elsewhere the poll stays rung, and a later one answers it.

use crate::backtrace::Activation;
use crate::bytecode::{BlockArg, Body, CallInfo, Op, Opcode};
use crate::frame::Frame;
use crate::{Block, Code, Core, Cx};

/// An operator is left out, since it is nearly always one of Integer's.
fn is_open_call(call: &CallInfo, op: Op) -> bool {
    matches!(op.code, Opcode::Send | Opcode::Call | Opcode::Super) && !call.has(CallInfo::SEALED | CallInfo::PRIMITIVE)
}

/// Whether these instructions of a builtin, whose method has been given `block`, run the program's code.
fn runs_program(body: &Body, ops: &[Op], block: Option<Block>) -> bool {
    ops.iter().filter(|op| op.code.has_call()).any(|&op| {
        let call = &body.calls[op.x as usize];
        match call.block {
            _ if is_open_call(call, op) => true,
            BlockArg::Literal(child) => {
                let child = &body.children[child as usize];
                runs_program(child, &child.ops, block)
            }
            BlockArg::None if op.code != Opcode::Yield => false,
            _ => block.is_some_and(block_runs_program),
        }
    })
}

fn block_runs_program(block: Block) -> bool {
    let code = block.code();
    if !code.body.source.is_builtin || is_given_to_open_call(code) {
        return true;
    }
    runs_program(&code.body, &code.body.ops, block.callee().parent.and_then(|parent| parent.home().block()))
}

/// As the block that Enumerable gives to `each`, which may never end.
fn is_given_to_open_call(block: Code) -> bool {
    block.parent.is_some_and(|parent| {
        let body = &parent.body;
        body.ops.iter().filter(|op| op.code.has_call()).any(|&op| {
            let call = &body.calls[op.x as usize];
            let BlockArg::Literal(child) = call.block else { return false };
            is_open_call(call, op) && std::sync::Arc::ptr_eq(&body.children[child as usize], &block.body)
        })
    })
}

fn may_leave(cx: &Cx, code: Code, pc: u32, frame: Option<Frame>) -> bool {
    if !code.body.source.is_builtin {
        return true;
    }
    let (body, op) = (&code.body, code.body.ops[pc as usize]);
    let block = frame.and_then(|frame| frame.home().block());
    // A Range can be as good as endless, and takes no memory to be so.
    op.code == Opcode::Repeat
        && (code.scope().class == cx.core(Core::Range)
            || runs_program(body, &body.ops[op.y as usize..pc as usize], block))
}

impl Cx {
    /// Whether the code that is running is at a place where others may run.
    pub(crate) fn is_preemptible(&self) -> bool {
        let newest = self.walk(|activation| match activation {
            Activation::Ruby { code, pc, frame, .. } => Some(may_leave(self, code, pc, frame)),
            Activation::Builtin(_) => Some(true),
        });
        newest.unwrap_or(true)
    }
}
