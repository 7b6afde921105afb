//! A copy of what the interpreter has seen in one body.

use lazuli_interp::abi::{
    self, BlockArg, CallInfo, ClassData, ClassKey, Core, Cx, FrameUse, Instruction, Intrinsic, IvarCache, Layout, Site,
    Sym, Value, Visibility,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counts::RARE;
use super::{Code, Handle, Method};
use crate::runtime::history::CompileHistory;

/// The first few different things seen at one place.
#[derive(Clone)]
pub struct Seen<T> {
    pub items: SmallVec<[T; 4]>,
    pub has_overflowed: bool,
}

pub struct CodeProfile {
    pub code: Code,
    /// For each instruction, bits from `seen`.
    seen: Box<[u8]>,
    pub literals: Box<[Value]>,
    pub sites: Box<[SiteProfile]>,
    pub ivars: Box<[IvarProfile]>,
    pub constants: Box<[ConstantProfile]>,
    /// A frame of it has moved to the heap.
    pub keeps_frame: bool,
    /// Any call may lead to a builtin that looks at the frame. Code that has never run is taken to.
    pub shows_frame: bool,
    pub has_refinements: bool,
    /// It is a method of a class that has only cells as instances.
    pub self_is_cell: bool,
    /// The class or module around it, unless another inherits that.
    pub final_class: Option<Value>,
    /// How badly guesses have gone at each instruction.
    pub blame: FxHashMap<u32, u8>,
}

pub struct SiteProfile {
    /// Of the interpreter's site, which generic calls go through.
    pub address: usize,
    pub code: Code,
    pub index: u32,
    pub name: Sym,
    pub count: u16,
    flags: u16,
    pub block: BlockArg,
    pub keywords: Box<[Sym]>,
    pub calls: u32,
    pub is_rare: bool,
    pub has_passed_keywords: bool,
    pub arguments: [u8; 2],
    pub has_huge_receiver: bool,
    /// With their calls, the most frequent first.
    pub receivers: Seen<(ClassKey, u16)>,
    pub blocks: Seen<Code>,
    /// For `super`: the one method that it has run in.
    pub running: Option<Method>,
    pub ivar: IvarProfile,
    /// The most that a callee of its name may need of the frame.
    pub frame_use: FrameUse,
    /// It last called a builtin that only makes a Proc of its block.
    pub makes_closure: bool,
    /// Its lookup finds what one from anywhere would.
    pub is_ordinary: bool,
}

#[derive(Clone)]
pub struct IvarProfile {
    pub name: Sym,
    /// `Layout::NONE` stands for whatever is not a plain object.
    pub layouts: Seen<Layout>,
}

pub struct ConstantProfile {
    /// Of the interpreter's cache.
    pub address: usize,
    pub value_address: usize,
    pub name: Sym,
    /// For an expression that is evaluated once: its value, or unset.
    pub kept: Value,
}

fn has_only_cells(cx: &Cx, class: abi::Class) -> bool {
    let immediates = [Core::Integer, Core::Float, Core::Symbol, Core::NilClass, Core::TrueClass, Core::FalseClass];
    !class.is_module() && !immediates.into_iter().any(|other| cx.core(other).inherits(class))
}

impl CodeProfile {
    pub(super) fn of(cx: &Cx, code: abi::Code) -> CodeProfile {
        let (linked, counts) = (code.link(cx), &code.profile);
        let has_run = counts.calls.get() > 0 || counts.iterations.get() > 0;
        let around = code.scope().class;
        let around = around.attached().downcast::<ClassData>().unwrap_or(around);
        let constants = linked.constants.iter().map(|cache| ConstantProfile {
            address: std::ptr::from_ref(cache) as usize,
            value_address: cache.value.as_ptr() as usize,
            name: cache.name,
            kept: cache.value.get(),
        });
        let mut sites: Box<[_]> =
            (0..).zip(&linked.sites).map(|(index, site)| SiteProfile::of(cx, index, site)).collect();
        let history = CompileHistory::existing(code);
        if let Some(history) = history {
            history.for_each_unit(|unit| {
                if unit.target.code == code {
                    unit.installed().counts.update(&mut sites)
                }
            });
        }
        CodeProfile {
            code: Handle::new(code),
            seen: (0..code.body.ops.len() as u32).map(|pc| code.op(pc).seen).collect(),
            literals: linked.literals.clone(),
            sites,
            ivars: linked.ivars.iter().map(IvarProfile::of).collect(),
            constants: constants.collect(),
            keeps_frame: counts.keeps_frame.get(),
            shows_frame: counts.shows_frame.get() || !has_run && !code.body.is_hidden(),
            has_refinements: !code.scope().refinements.is_empty(),
            self_is_cell: code.owner.is_some_and(|owner| code.parent.is_none() && has_only_cells(cx, owner)),
            final_class: around.dependents.borrow().is_empty().then(|| around.value()),
            blame: history.map(|history| history.blame.borrow().clone()).unwrap_or_default(),
        }
    }

    /// An instruction, with what has been seen there.
    pub fn op(&self, pc: u32) -> Instruction {
        Instruction { seen: self.seen[pc as usize], ..self.code.body().ops[pc as usize] }
    }

    /// The site of an instruction that calls what its receiver's class has.
    pub fn call_by_class_at(&self, pc: u32) -> Option<&SiteProfile> {
        use abi::Opcode::{Allocate, Stringify, Super, Yield};
        self.site_at(pc).filter(|_| !matches!(self.op(pc).code, Allocate | Stringify | Super | Yield))
    }

    pub fn site_at(&self, pc: u32) -> Option<&SiteProfile> {
        let op = self.code.body().ops[pc as usize];
        op.code.has_call().then(|| &self.sites[op.x as usize])
    }
}

impl SiteProfile {
    fn of(cx: &Cx, index: u32, site: &Site) -> SiteProfile {
        let mut receivers: SmallVec<[_; 4]> = site.receiver_counts().collect();
        receivers.sort_by_key(|&(_, calls)| std::cmp::Reverse(calls));
        let blocks = site.callees.iter().filter_map(Value::downcast).map(Handle::new).collect();
        let only_callee = site.callees.iter().next().filter(|_| site.callees.iter().count() == 1);
        let intrinsic = site.method.get().and_then(|method| method.builtin()?.intrinsic);
        SiteProfile {
            address: std::ptr::from_ref(site) as usize,
            code: Handle::new(site.code),
            index,
            name: site.name,
            count: site.count,
            flags: site.flags,
            block: site.block,
            keywords: site.keywords.clone(),
            calls: site.calls.get(),
            is_rare: site.calls.get().saturating_mul(RARE) < site.code.profile.calls.get(),
            has_passed_keywords: site.has_passed_keywords.get(),
            arguments: [site.arguments[0].get(), site.arguments[1].get()],
            has_huge_receiver: site.has_huge_receiver.get(),
            receivers: Seen { items: receivers, has_overflowed: site.receivers.has_overflowed() },
            blocks: Seen { items: blocks, has_overflowed: site.callees.has_overflowed() },
            running: only_callee.and_then(Value::downcast).map(Handle::new),
            ivar: IvarProfile::of(&site.ivar),
            frame_use: cx.rely_on_frame_use(site.name),
            makes_closure: matches!(intrinsic, Some(Intrinsic::Lambda | Intrinsic::NewProc)),
            is_ordinary: site.is_ordinary(site.name),
        }
    }

    pub fn has(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    pub fn is_plain(&self) -> bool {
        self.keywords.is_empty() && !self.has(CallInfo::SPLAT | CallInfo::KEYWORD_SPLAT)
    }

    pub fn may_be_private(&self) -> bool {
        self.has(CallInfo::FUNCTIONAL | CallInfo::PRIMITIVE)
    }

    pub fn may_call(&self, method: Method) -> bool {
        method.visibility() == Visibility::Public || self.may_be_private()
    }

    pub fn keys(&self) -> impl Iterator<Item = ClassKey> {
        self.receivers.items.iter().map(|&(key, _)| key)
    }

    /// The receivers that are worth a test of their own: all, or among many those with a large share of the calls.
    pub fn likely_keys(&self) -> impl Iterator<Item = ClassKey> {
        let least = if self.receivers.has_overflowed { (self.calls.min(u16::MAX.into()) * 2 / 5).max(16) } else { 0 };
        self.receivers.items.iter().filter(move |&&(_, calls)| u32::from(calls) >= least).map(|&(key, _)| key)
    }

    /// The receivers that its instruction has had, with those of its fast paths, that are worth a test.
    pub fn keys_with_fast_paths(&self, op: Instruction) -> SmallVec<[ClassKey; 8]> {
        use abi::seen;
        let fast: [(u8, &[ClassKey]); 4] = [
            (seen::INTEGERS | seen::INTEGER_FLOAT, &[ClassKey::FIXNUM]),
            (seen::FLOATS | seen::FLOAT_INTEGER, &[ClassKey::FLOAT]),
            (seen::ARRAY, &[ClassKey::ARRAY]),
            (seen::IDENTITY, &[ClassKey::SYMBOL, ClassKey::NIL, ClassKey::TRUE, ClassKey::FALSE]),
        ];
        let by_fast_paths = fast.into_iter().filter(|(bits, _)| op.seen & bits != 0).flat_map(|(_, keys)| keys);
        let mut keys: SmallVec<_> = by_fast_paths.copied().collect();
        for key in self.likely_keys() {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        keys
    }

    /// The cache that it may probe, once it has met many classes.
    pub fn cache(&self) -> Option<abi::caches::Question> {
        let fits = self.is_ordinary && self.is_plain() && self.count <= abi::caches::MOST_ARGUMENTS;
        fits.then(|| abi::caches::Question::Call {
            name: self.name,
            count: self.count,
            may_be_private: self.may_be_private(),
        })
    }
}

impl IvarProfile {
    fn of(cache: &IvarCache) -> IvarProfile {
        let layouts = Seen { items: cache.layouts.iter().collect(), has_overflowed: cache.layouts.has_overflowed() };
        IvarProfile { name: cache.name.get(), layouts }
    }

    /// For a place with no profile of its own, which has to be ready for any layout.
    pub fn unknown(name: Sym) -> IvarProfile {
        IvarProfile { name, layouts: Seen { items: SmallVec::new(), has_overflowed: true } }
    }

    pub fn empty(name: Sym) -> IvarProfile {
        IvarProfile { name, layouts: Seen { items: SmallVec::new(), has_overflowed: false } }
    }
}
