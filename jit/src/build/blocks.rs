//! Blocks: passing them, and calling them.

use std::mem::offset_of;

use lazuli_interp::builtin::FrameUse;
use lazuli_interp::bytecode::{BlockArg, SELF};
use lazuli_interp::call::block::{ProcData, StackBlock};
use lazuli_interp::call::site::Site;
use lazuli_interp::code::CodeData;
use lazuli_interp::frame::{self, Callee};
use lazuli_interp::heap::NATIVE_DATA_OFFSET;
use lazuli_interp::{Code, Core, Kind, Value, sym};

use super::arguments::Arguments;
use super::exits;
use super::frames::{FrameRef, Origin, callee_offset};
use super::state::{Expression, Memory};
use super::types;
use super::{Builder, DEAD};
use crate::ir::{Id, Op, Purpose, Rep, Width};
use crate::runtime::function;
use crate::stats::Topic;
use crate::unit::Reason;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockSource {
    None,
    /// The one that this frame's present call passes.
    Literal(usize),
    /// The address of a block or a Proc, or zero.
    Pointer(Id),
}

/// `&value` that may need `to_proc`. An unset value stands for the block.
pub type Unconverted = (Id, BlockSource);

impl Builder<'_> {
    /// The block that a site passes.
    pub(super) fn block_argument(&mut self, site: &Site) -> Result<BlockSource, Unconverted> {
        match site.block {
            BlockArg::None => Ok(BlockSource::None),
            BlockArg::Inherited => Ok(self.home_block()),
            BlockArg::Literal(child) => {
                let code = self.code().block(self.cx, child);
                let may_convert = code.body.is_symbol_block && !self.code().body.source.is_builtin;
                if may_convert && !self.assume_builtin(self.cx.core(Core::Symbol), sym::TO_PROC) {
                    return Err((self.constant(code.body.name.intern(self.cx).value()), BlockSource::None));
                }
                self.frame_mut().passes = Some((code, self.reserve(Purpose::Block)));
                Ok(BlockSource::Literal(self.state.frames.len() - 1))
            }
            BlockArg::Register(register) => {
                let value = self.get(register);
                self.block_from(value, BlockSource::None)
            }
            BlockArg::Parameter { depth, register } => {
                let frame = self.outer_frame(depth.into());
                let (value, own) = (self.local(frame, register), self.block_of(frame));
                self.block_from(value, own)
            }
        }
    }

    fn block_from(&mut self, value: Id, own: BlockSource) -> Result<BlockSource, Unconverted> {
        match (self.type_of(value).kinds, self.key_of(value).map(|key| key.kind())) {
            (types::UNSET, _) => Ok(own),
            (types::NIL, _) => Ok(BlockSource::None),
            (_, Some(Kind::Proc)) => Ok(BlockSource::Pointer(self.tagged(value))),
            (_, None) if !self.is_careful() && self.skips_unseen() && !matches!(own, BlockSource::Literal(_)) => {
                let arguments = [self.tagged(value), self.block_address(own, &mut Vec::new())];
                Ok(BlockSource::Pointer(self.call_quick(function!(block_from), &arguments)))
            }
            _ => Err((value, own)),
        }
    }

    /// Writes a literal block, and the frames that it can reach, for a call to see.
    pub(super) fn block_address(&mut self, block: BlockSource, written: &mut Vec<usize>) -> Id {
        let (owner, (code, reservation)) = match block {
            BlockSource::None => return self.word(0),
            BlockSource::Pointer(address) => return address,
            BlockSource::Literal(owner) => {
                (owner, self.state.frames[owner].passes.expect("the frame is passing a block"))
            }
        };
        let offset = self.reserved_offset(reservation, size_of::<StackBlock>());
        let (address, this) = (self.area(offset), self.state.frames[owner].registers[usize::from(SELF)]);
        let (parent, this) = if code.body.is_symbol_block {
            (self.word(0), DEAD)
        } else {
            (self.expose(FrameRef::Inlined(owner), written), this)
        };
        let fields = [
            (0, self.word(StackBlock::HEADER)),
            (callee_offset(offset_of!(Callee, code)), self.word(code.value().bits())),
            (callee_offset(offset_of!(Callee, parent)), parent),
            (callee_offset(offset_of!(Callee, context)), self.word(Value::FALSE.bits())),
            (callee_offset(offset_of!(Callee, this)), self.tagged(this)),
            (callee_offset(offset_of!(Callee, frame_header)), self.word(frame::Frame::PLAIN)),
        ];
        fields.into_iter().for_each(|(offset, value)| self.initialize(Width::Word, address, offset, value));
        address
    }

    pub(super) fn has_block(&mut self, block: BlockSource) -> Id {
        match block {
            BlockSource::Pointer(address) if self.known_block_code(address).is_none() => {
                let is_absent = self.equals_word(address, 0);
                self.not(is_absent)
            }
            _ => self.boolean(block != BlockSource::None),
        }
    }

    fn code_expression(block: Id) -> Expression {
        Self::expression(Op::Load(Width::Word, callee_offset(offset_of!(Callee, code)) as i32), Rep::Word, &[block])
    }

    pub(super) fn learn_block_code(&mut self, block: Id, code: Code) {
        let code = self.constant(code.value());
        self.state.computed.insert(Self::code_expression(block), (code, Memory::Fixed));
    }

    fn known_block_code(&self, block: Id) -> Option<Code> {
        let constant =
            self.constant_of(block).and_then(Value::downcast::<ProcData>).and_then(|given| given.callee.code);
        constant.or_else(|| {
            self.constant_of(self.state.computed.get(&Self::code_expression(block))?.0)?.downcast::<CodeData>()
        })
    }

    fn require_block_code(&mut self, block: Id, code: Code) {
        let is_there = self.has_block(BlockSource::Pointer(block));
        self.check(is_there, Reason::Block);
        let actual = self.fixed_word(block, callee_offset(offset_of!(Callee, code)));
        let test = self.equals_word(actual, code.value().bits());
        self.check(test, Reason::Block);
        self.learn_block_code(block, code);
    }

    /// `yield`, or `Proc#call`, which may pass a block on.
    pub(super) fn call_block(
        &mut self,
        site: &Site,
        block: BlockSource,
        arguments: &Arguments,
        slow: impl Fn(&mut Self) -> Id + Copy,
    ) -> Id {
        let address = match block {
            BlockSource::None => return slow(self),
            BlockSource::Literal(owner) => {
                return self.call_literal_block(owner, arguments).unwrap_or_else(|| slow(self));
            }
            BlockSource::Pointer(address) => address,
        };
        let each = |this: &mut Self, code| this.call_block_at(address, code, arguments).unwrap_or_else(|| slow(this));
        if let Some(code) = self.known_block_code(address) {
            return each(self, code);
        }
        // An iterator that is shared will meet other blocks.
        let is_shared = self.code().body.is_hidden() || site.callees.has_overflowed();
        let mut seen: Vec<Code> = site.callees.iter().filter_map(Value::downcast).filter(|_| !is_shared).collect();
        let present =
            self.state.frames.iter().rev().find(|it| matches!(it.info.origin.parent, Some(FrameRef::Pointer(_))));
        let in_chain = self.request.blocks.windows(2).find(|pair| present.is_some_and(|it| it.info.code == pair[0]));
        seen.extend(in_chain.filter(|_| self.code().body.is_hidden()).map(|pair| pair[1]));
        let require = |this: &mut Self, code| this.require_block_code(address, code);
        self.cases(&seen, !seen.is_empty(), require, each, |this| this.call_unknown_block(address, arguments, slow))
    }

    fn inlines_block(&mut self, code: Code) -> bool {
        self.may_inline_block(code).map_err(|refusal| self.tally_refusal(code, refusal)).is_ok()
    }

    fn call_literal_block(&mut self, owner: usize, arguments: &Arguments) -> Option<Id> {
        let (code, _) = self.state.frames[owner].passes?;
        let parameters = self.bind(code, Some(false), arguments)?;
        let this = self.state.frames[owner].registers[usize::from(SELF)];
        if self.inlines_block(code) {
            let (context, header) = (self.word(Value::FALSE.bits()), self.word(frame::Frame::PLAIN));
            return Some(self.inline(
                code,
                Origin { parent: Some(FrameRef::Inlined(owner)), block: arguments.block, context, header },
                this,
                &parameters,
            ));
        }
        let mut written = Vec::new();
        let callee = self.block_address(BlockSource::Literal(owner), &mut written);
        let code = self.constant(code.value());
        Some(self.call_entry(code, callee, this, &parameters, arguments.block, written))
    }

    fn call_block_at(&mut self, address: Id, code: Code, arguments: &Arguments) -> Option<Id> {
        let (mut origin, this) = self.origin_in(address, code, arguments.block);
        let constant = self.constant_of(address).and_then(Value::downcast::<ProcData>);
        constant.inspect(|given| origin.header = self.word(given.callee.frame_header));
        let parameters = self.bind(code, constant.map(|given| given.callee.is_lambda()), arguments).or_else(|| {
            (constant.is_none() && !self.is_careful()).then_some(())?;
            let is_plain = self.lacks_bits(origin.header, frame::Frame::LAMBDA);
            self.check(is_plain, Reason::Block);
            self.bind(code, Some(false), arguments)
        })?;
        if self.inlines_block(code) {
            return Some(self.inline(code, origin, this, &parameters));
        }
        let code = self.constant(code.value());
        Some(self.call_entry(code, address, this, &parameters, arguments.block, Vec::new()))
    }

    /// Enters a block directly if it takes exactly these arguments.
    fn call_unknown_block(&mut self, address: Id, arguments: &Arguments, slow: impl Fn(&mut Self) -> Id) -> Id {
        self.tally(Topic::DynamicCall, |_| "the block or Proc is not known here, or is one of more than four".into());
        if !arguments.is_plain() || arguments.block != BlockSource::None || self.state.is_cold {
            return slow(self);
        }
        let values = arguments.values.clone();
        let fast = |this: &mut Self| {
            let is_there = this.has_block(BlockSource::Pointer(address));
            this.check(is_there, Reason::Block);
            let code = this.fixed_word(address, callee_offset(offset_of!(Callee, code)));
            let count = this.load(
                Memory::Fixed,
                Width::Half,
                Rep::Word,
                code,
                NATIVE_DATA_OFFSET + offset_of!(CodeData, exact_count),
            );
            let takes_them = this.equals_word(count, values.len());
            this.check(takes_them, Reason::Block);
            let receiver =
                this.load(Memory::Fixed, Width::Word, Rep::Tagged, address, callee_offset(offset_of!(Callee, this)));
            this.call_entry(code, address, receiver, &values, arguments.block, Vec::new())
        };
        self.attempt(&arguments.values, true, fast, slow)
    }

    pub(super) fn yield_instruction(&mut self, site: &Site, values: Vec<Id>) -> Id {
        let (block, arguments) = (self.home_block(), self.arguments(site, values.clone(), BlockSource::None));
        let slow = |this: &mut Self| {
            let mut written = this.expose_caller(FrameUse::None);
            let block = this.block_address(block, &mut written);
            let arguments = [this.address(site), this.outgoing(&values), block];
            this.call_runtime(exits::Callee::None, written, function!(yield_to), &arguments)
        };
        self.call_block(site, block, &arguments, slow)
    }
}
