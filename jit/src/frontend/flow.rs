//! What the builder needs to know of a body's control flow: which registers are live, and where its loops are.

use std::sync::Arc;

use lazuli_interp::abi::{BlockArg, FrameUse, Helper, Opcode, Register, SELF, SPECIALS};
use rustc_hash::FxHashMap;

use crate::profile::{Code, CodeProfile};

pub struct Flow {
    code: Code,
    pub profile: Arc<CodeProfile>,
    words: usize,
    /// For each instruction, the registers that are live before it.
    live: Vec<u64>,
    /// For each loop's head, its last instruction. Loops nest.
    pub loops: FxHashMap<u32, u32>,
    /// For the instruction after each loop, the head of the outermost loop that ends there.
    loop_exits: FxHashMap<u32, u32>,
    /// The locals that its blocks assign.
    pub assigned_by_blocks: Vec<Register>,
    /// It may make a virtual closure, which can come to need every named local at any later point.
    pub makes_closures: bool,
}

impl Flow {
    pub fn new(profile: Arc<CodeProfile>) -> Flow {
        let (code, body) = (profile.code, profile.code.body());
        let words = usize::from(body.register_count).div_ceil(64);
        let writes = body.children.iter().flat_map(|child| &child.outer_writes);
        let mut assigned_by_blocks: Vec<_> =
            writes.filter(|(depth, _)| *depth == 1).map(|&(_, register)| register).collect();
        assigned_by_blocks.sort_unstable();
        assigned_by_blocks.dedup();
        let loops = loops_of(code);
        let mut flow = Flow {
            code,
            words,
            live: vec![0; words * (body.ops.len() + 1)],
            loop_exits: loops.iter().rev().map(|&(head, end)| (end + 1, head)).collect(),
            loops: loops.into_iter().collect(),
            assigned_by_blocks,
            makes_closures: (0..body.ops.len() as u32).any(|pc| makes_closure(&profile, pc)),
            profile,
        };
        while flow.propagate() && !flow.loops.is_empty() {}
        flow
    }

    fn row(&self, pc: u32) -> &[u64] {
        &self.live[pc as usize * self.words..][..self.words]
    }

    fn propagate(&mut self) -> bool {
        let (body, mut has_changed) = (self.code.body(), false);
        let mut row = vec![0; self.words];
        for (pc, &op) in body.ops.iter().enumerate().rev() {
            for (word, bits) in row.iter_mut().enumerate() {
                *bits = self.word_after(pc as u32, word);
            }
            let named = if self.makes_closures || exposes_locals(&self.profile, pc as u32) {
                body.first_temporary()
            } else {
                0
            };
            row[..usize::from(named) / 64].fill(!0);
            row.get_mut(usize::from(named) / 64).into_iter().for_each(|bits| *bits |= (1 << (named % 64)) - 1);
            row[0] &= !(1 << SPECIALS);
            for register in body.registers_read(op).chain([SELF]) {
                row[usize::from(register) / 64] |= 1 << (register % 64);
            }
            has_changed |= row != self.row(pc as u32);
            self.live[pc * self.words..][..self.words].copy_from_slice(&row);
        }
        has_changed
    }

    fn word_after(&self, pc: u32, word: usize) -> u64 {
        let (op, handler) = (self.code.body().ops[pc as usize], self.code.body().handler_at(pc).unwrap_or(0));
        let at = |pc: u32, is_taken: bool| if is_taken { self.row(pc)[word] } else { 0 };
        let written = op.written().filter(|it| usize::from(*it) / 64 == word).map_or(0, |it| 1 << (it % 64));
        (at(pc + 1, op.code.falls_through()) | at(op.y, op.code.jumps())) & !written | at(handler, handler != 0)
    }

    /// Whether a jump from `pc` to `target` goes to just after a loop that it is in.
    pub fn leaves_loop(&self, pc: u32, target: u32) -> bool {
        self.loop_exits.get(&target).is_some_and(|&head| (head..target).contains(&pc))
    }

    pub fn is_live_before(&self, pc: u32, register: Register) -> bool {
        self.row(pc)[usize::from(register) / 64] >> (register % 64) & 1 == 1
    }

    /// Whether it is needed while the instruction's call runs, or after that.
    pub fn is_live_during(&self, pc: u32, register: Register, has_block: bool) -> bool {
        let is_named =
            register <= SPECIALS || (has_block || self.makes_closures) && register < self.code.body().first_temporary();
        is_named || self.word_after(pc, usize::from(register) / 64) >> (register % 64) & 1 == 1
    }
}

fn literal_block_at(code: Code, pc: u32) -> Option<u32> {
    if let BlockArg::Literal(child) = code.call_at(pc)?.block { Some(child) } else { None }
}

fn helper_at(code: Code, pc: u32) -> Option<Helper> {
    let op = code.body().ops[pc as usize];
    (op.code == Opcode::Helper).then(|| Helper::ALL[op.x as usize])
}

fn makes_closure(profile: &CodeProfile, pc: u32) -> bool {
    helper_at(profile.code, pc) == Some(Helper::Lambda) || profile.site_at(pc).is_some_and(|site| site.makes_closure)
}

/// A block's binding, or a builtin such as `eval`, can reach every named local.
pub fn exposes_locals(profile: &CodeProfile, pc: u32) -> bool {
    let code = profile.code;
    if let Some(helper) = helper_at(code, pc) {
        return helper.frame_use() == FrameUse::Locals;
    }
    literal_block_at(code, pc).is_some_and(|child| !code.body().children[child as usize].is_symbol_block)
        || profile.site_at(pc).is_some_and(|site| profile.shows_frame || site.frame_use == FrameUse::Locals)
}

/// Whether a call with no block can get to a loop. An iterator that gives an Enumerator then does not.
pub fn loops_without_block(code: Code) -> bool {
    let ops = &code.body().ops;
    let mut is_reached = vec![false; ops.len() + 1];
    is_reached[0] = true;
    for (pc, op) in ops.iter().enumerate() {
        if !is_reached[pc] {
            continue;
        }
        let tests_block = pc > 0 && helper_at(code, pc as u32 - 1) == Some(Helper::HasBlock);
        match op.code {
            Opcode::Repeat => return true,
            Opcode::JumpIf if tests_block => is_reached[pc + 1] = true,
            Opcode::JumpUnless if tests_block => is_reached[op.y as usize] = true,
            opcode => {
                is_reached[pc + 1] |= opcode.falls_through();
                if opcode.jumps() {
                    is_reached[op.y as usize] = true;
                }
            }
        }
    }
    false
}

/// Each head with its last instruction, in order.
fn loops_of(code: Code) -> Vec<(u32, u32)> {
    let repeats = (0..).zip(&code.body().ops).filter(|(_, op)| op.code == Opcode::Repeat);
    let mut loops: Vec<(u32, u32)> =
        repeats.map(|(pc, op)| (op.y, pc)).collect::<FxHashMap<_, _>>().into_iter().collect();
    loops.sort_unstable();
    // `redo` and `retry` can make ranges that overlap: the earlier one then takes in the later.
    for outer in (0..loops.len()).rev() {
        let mut inner = outer + 1;
        while let Some(&(_, end)) = loops.get(inner).filter(|(head, _)| *head <= loops[outer].1) {
            loops[outer].1 = loops[outer].1.max(end);
            inner += 1;
        }
    }
    loops
}
