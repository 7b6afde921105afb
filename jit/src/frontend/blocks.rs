//! Blocks: passing them, and calling them.

use lazuli_interp::abi::{self, BlockArg, Core, FrameUse, Kind, SELF, StackBlock, Value, callee, sym};

use super::arguments::Arguments;
use super::calling::Callee;
use super::frames::{FrameRef, Origin};
use super::state::{Fact, Known};
use super::{Builder, DEAD};
use crate::hir::frame_state::Reason;
use crate::hir::types::{self, Type};
use crate::hir::{Field, Id, Purpose, Regions, Width};
use crate::profile::{Code, SiteProfile};
use crate::runtime::function;
use crate::stats::Topic;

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
    pub(super) fn block_argument(&mut self, site: &SiteProfile) -> Result<BlockSource, Unconverted> {
        match site.block {
            BlockArg::None => Ok(BlockSource::None),
            BlockArg::Inherited => Ok(self.home_block()),
            BlockArg::Literal(child) => {
                let code = self.vm.block(self.code(), child);
                self.refer_to(code);
                let may_convert = code.body().is_symbol_block && !self.code().body().source.is_builtin;
                if may_convert && !self.assume_builtin(Core::Symbol as u32, sym::TO_PROC) {
                    return Err((self.constant(self.vm.profile(code).sites[0].name.value()), BlockSource::None));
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
                Ok(BlockSource::Pointer(self.call_quick(
                    function!(block_from),
                    Regions::empty(),
                    Type::VALUE,
                    &arguments,
                )))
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
        let (parent, this) = if code.body().is_symbol_block {
            (self.word(0), DEAD)
        } else {
            (self.expose(FrameRef::Inlined(owner), written), this)
        };
        let fields = [
            (0, self.word(StackBlock::HEADER)),
            (callee::CODE, self.word(code.value().bits())),
            (callee::PARENT, parent),
            (callee::CONTEXT, self.word(Value::FALSE.bits())),
            (callee::SELF, self.tagged(this)),
            (callee::FRAME_HEADER, self.word(abi::Frame::PLAIN)),
        ];
        fields.into_iter().for_each(|(offset, value)| self.initialize(address, offset, value));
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

    pub(super) fn learn_block_code(&mut self, block: Id, code: Code) {
        self.refer_to(code);
        self.state.facts.insert((Fact::BlockCode, block), Known::Code(code));
    }

    fn known_block_code(&self, block: Id) -> Option<Code> {
        match self.fact(Fact::BlockCode, block) {
            Some(Known::Code(code)) => Some(code),
            _ => self.object_in(block)?.block.map(|(code, _)| code),
        }
    }

    fn require_block_code(&mut self, block: Id, code: Code) {
        let is_there = self.has_block(BlockSource::Pointer(block));
        self.check(is_there, Reason::Block);
        let actual = self.fixed_word(block, callee::CODE);
        let test = self.equals_word(actual, code.value().bits());
        self.check(test, Reason::Block);
        self.learn_block_code(block, code);
    }

    /// `yield`, or `Proc#call`, which may pass a block on.
    pub(super) fn call_block(
        &mut self,
        site: &SiteProfile,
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
        let is_shared = self.code().body().is_hidden() || site.blocks.has_overflowed;
        let mut seen: Vec<Code> = site.blocks.items.iter().copied().filter(|_| !is_shared).collect();
        let present =
            self.state.frames.iter().rev().find(|it| matches!(it.info.origin.parent, Some(FrameRef::Pointer(_))));
        let in_chain = self.request.blocks.windows(2).find(|pair| present.is_some_and(|it| it.info.code == pair[0]));
        seen.extend(in_chain.filter(|_| self.code().body().is_hidden()).map(|pair| pair[1]));
        let require = |this: &mut Self, code| this.require_block_code(address, code);
        self.cases(&seen, !seen.is_empty(), require, each, |this| this.call_unknown_block(address, arguments, slow))
    }

    fn inlines_block(&mut self, code: Code) -> bool {
        self.may_inline_block(code).map_err(|refusal| self.count_refusal(code, refusal)).is_ok()
    }

    fn call_literal_block(&mut self, owner: usize, arguments: &Arguments) -> Option<Id> {
        let (code, _) = self.state.frames[owner].passes?;
        let parameters = self.bind(code, Some(false), arguments)?;
        let this = self.state.frames[owner].registers[usize::from(SELF)];
        if self.inlines_block(code) {
            let (context, header) = (self.word(Value::FALSE.bits()), self.word(abi::Frame::PLAIN));
            return Some(self.inline(
                code,
                Origin {
                    parent: Some(FrameRef::Inlined(owner)),
                    block: arguments.block,
                    context,
                    method: None,
                    header,
                },
                this,
                &parameters,
            ));
        }
        let mut written = Vec::new();
        let callee = self.block_address(BlockSource::Literal(owner), &mut written);
        Some(self.call_code(code, callee, this, &parameters, arguments.block, written))
    }

    fn call_block_at(&mut self, address: Id, code: Code, arguments: &Arguments) -> Option<Id> {
        let (mut origin, this) = self.origin_in(address, code, arguments.block);
        let constant = self.object_in(address).and_then(|object| object.block).map(|(_, header)| header);
        if let Some(header) = constant {
            origin.header = self.word(header);
        }
        let is_lambda = constant.map(|header| header & u64::from(abi::Frame::LAMBDA) != 0);
        let parameters = self.bind(code, is_lambda, arguments).or_else(|| {
            (constant.is_none() && !self.is_careful()).then_some(())?;
            let is_plain = self.lacks_bits(origin.header, abi::Frame::LAMBDA);
            self.check(is_plain, Reason::Block);
            self.bind(code, Some(false), arguments)
        })?;
        if self.inlines_block(code) {
            return Some(self.inline(code, origin, this, &parameters));
        }
        Some(self.call_code(code, address, this, &parameters, arguments.block, Vec::new()))
    }

    /// Enters a block directly if it takes exactly these arguments.
    fn call_unknown_block(&mut self, address: Id, arguments: &Arguments, slow: impl Fn(&mut Self) -> Id) -> Id {
        self.count_at(Topic::DynamicCall, |_| {
            "the block or Proc is not known here, or is one of more than four".into()
        });
        if !arguments.is_plain() || arguments.block != BlockSource::None || self.state.is_cold {
            return slow(self);
        }
        let values = arguments.values.clone();
        let fast = |this: &mut Self| {
            let is_there = this.has_block(BlockSource::Pointer(address));
            this.check(is_there, Reason::Block);
            let code = this.fixed_word(address, callee::CODE);
            let count = this.get_word(Field::Fixed(Width::I32, abi::code::EXACT_COUNT), code);
            let takes_them = this.equals_word(count, values.len());
            this.check(takes_them, Reason::Block);
            let receiver = this.get_value(Field::Fixed(Width::I64, callee::SELF), address);
            let written = this.expose_caller(FrameUse::None);
            this.call_entry(Callee::None, [code, address, receiver], &values, arguments.block, written)
        };
        self.attempt(&arguments.values, true, fast, slow)
    }

    pub(super) fn yield_instruction(&mut self, site: &SiteProfile, values: Vec<Id>) -> Id {
        let (block, arguments) = (self.home_block(), self.arguments(site, values.clone(), BlockSource::None));
        let slow = |this: &mut Self| {
            let mut written = this.expose_caller(FrameUse::None);
            let block = this.block_address(block, &mut written);
            let arguments = [this.word(site.address), this.outgoing(&values), block];
            this.call_runtime(Callee::None, written, function!(yield_to), &arguments)
        };
        self.call_block(site, block, &arguments, slow)
    }
}
