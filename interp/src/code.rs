//! One VM's use of a body in one lexical scope: its literals, caches and profile, made on the first call.
//!
//! Since the scope is fixed, a cached constant needs no check of it, and the JIT knows it.

use std::cell::{Cell, OnceCell, UnsafeCell};
use std::sync::Arc;

use crate::abi::CodeEntry;
use crate::bytecode::{Body, BodyKind, CallInfo, Literal, Op, Opcode, Text};
use crate::call::ivar_cache::IvarCache;
use crate::call::site::Site;
use crate::heap::accessors;
use crate::model::members::List;
use crate::{Class, Core, Cx, Gc, Native, Sym, Trace, Tracer, Value};

/// The classes that are open around some code, and the refinements that are active in it.
#[derive(Trace)]
pub struct Scope {
    pub class: Class,
    pub parent: Option<Gc<Scope>>,
    /// It is open because of `instance_eval`, which lends its constants but not its class variables.
    pub is_instance_eval: bool,
    /// Each refined class with its refinement. Later ones come first in a lookup.
    pub refinements: List<(Class, Class)>,
}

impl Native for Scope {}

impl Scope {
    pub fn top_level(cx: &Cx) -> Gc<Scope> {
        cx.new_internal(Scope {
            class: cx.core(Core::Object),
            parent: None,
            is_instance_eval: false,
            refinements: List::default(),
        })
    }
}

impl Gc<Scope> {
    pub fn nested(self, cx: &Cx, class: Class) -> Gc<Scope> {
        cx.new_internal(self.inner(class))
    }

    pub(crate) fn nested_for_instance_eval(self, cx: &Cx, class: Class) -> Gc<Scope> {
        cx.new_internal(Scope { is_instance_eval: true, ..self.inner(class) })
    }

    fn inner(self, class: Class) -> Scope {
        Scope { class, parent: Some(self), is_instance_eval: false, refinements: self.refinements.to_vec().into() }
    }

    /// The same classes with other refinements.
    pub fn refined_by(self, cx: &Cx, refinements: Vec<(Class, Class)>) -> Gc<Scope> {
        cx.new_internal(Scope { refinements: refinements.into(), ..*self })
    }

    /// The class whose class variables the code sees. The top level has none.
    pub fn class_for_variables(self) -> Option<Class> {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.parent);
        scopes.find(|it| it.parent.is_some() && !it.is_instance_eval && !it.class.is_singleton()).map(|it| it.class)
    }

    /// `Module.nesting`.
    pub fn nesting(self) -> impl Iterator<Item = Class> {
        let scopes = std::iter::successors(Some(self), |scope| scope.parent);
        scopes.filter(|scope| scope.parent.is_some()).map(|scope| scope.class)
    }
}

pub struct ConstantCache {
    pub name: Sym,
    pub(crate) name_version: &'static Cell<u32>,
    pub(crate) version: Cell<u32>,
    /// Unset while empty.
    pub value: Cell<Value>,
    /// The left side of `::`.
    pub base: Cell<Value>,
}

#[derive(Default)]
pub struct Profile {
    /// Interpreted calls.
    pub calls: Cell<u32>,
    /// The count of calls at which the tier is asked next.
    pub next_check: Cell<u32>,
    pub iterations: Cell<u32>,
    pub next_loop_check: Cell<u32>,
    /// A frame of this code has moved to the heap.
    pub keeps_frame: Cell<bool>,
    /// A builtin has looked at one of its frames during a call whose name does not tell so.
    pub shows_frame: Cell<bool>,
}

pub struct Linked {
    pub(crate) ops: Box<[UnsafeCell<Op>]>,
    pub literals: Box<[Value]>,
    pub sites: Box<[Site]>,
    pub ivars: Box<[IvarCache]>,
    pub constants: Box<[ConstantCache]>,
    children: Box<[Cell<Option<Code>>]>,
}

impl Linked {
    pub(crate) fn clear_caches(&self) {
        self.sites.iter().for_each(Site::clear);
        for cache in &self.constants {
            cache.version.set(0);
            cache.value.set(Value::UNSET);
            cache.base.set(Value::UNSET);
        }
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Linked {
    fn trace(&self, tracer: &mut Tracer) {
        self.literals.trace(tracer);
        self.sites.trace(tracer);
        self.ivars.trace(tracer);
        self.constants.iter().for_each(|cache| [cache.name.value(), cache.value.get(), cache.base.get()].trace(tracer));
        self.children.trace(tracer);
    }
}

pub type Code = Gc<CodeData>;

#[repr(C)]
pub struct CodeData {
    /// Takes arguments that are already bound: the interpreter, or compiled code.
    pub entry: Cell<CodeEntry>,
    /// How many plain arguments need no binding, or `u32::MAX`.
    pub exact_count: u32,
    pub register_count: u16,
    pub(crate) parameter_count: u16,
    pub profile: Profile,
    pub body: Arc<Body>,
    /// `using` replaces it, for the code that comes after.
    scope: Cell<Gc<Scope>>,
    /// The code that a block or an `eval` is written in.
    pub parent: Option<Code>,
    /// The class that a method was defined in, for backtraces.
    pub owner: Option<Class>,
    pub keywords: Box<[Sym]>,
    pub is_ruby2_keywords: Cell<bool>,
    /// Only the core library can call it, so no backtrace shows it.
    is_primitive: Cell<bool>,
    /// For a block: the first method that was made of it, and whether one with another name has been since.
    defined_as: Cell<Option<Sym>>,
    has_many_names: Cell<bool>,
    /// For a builtin that covers only the common calls: the primitive that takes the arguments which it refuses.
    pub fallback: Cell<Option<Sym>>,
    /// What the tier keeps for it, or nil. So machine code lives no longer than its bytecode.
    pub compiled: Cell<Value>,
    /// Every full collection asks for it, and would have to fetch the body.
    weight: u32,
    linked: OnceCell<Linked>,
}

accessors!(CodeData {
    scope, pub set_scope: Gc<Scope>;
    is_primitive, pub(crate) set_is_primitive: bool;
});

impl Native for CodeData {
    fn external_bytes(&self) -> usize {
        self.weight as usize
    }
}

/// About what a body and its caches take of memory.
fn weight(body: &Body) -> usize {
    1024 + body.ops.len() * 64 + body.calls.len() * (size_of::<Site>() + 2 * size_of::<CallInfo>())
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for CodeData {
    fn trace(&self, tracer: &mut Tracer) {
        (self.scope(), (self.parent, self.owner)).trace(tracer);
        self.keywords.trace(tracer);
        self.fallback.trace(tracer);
        self.defined_as.trace(tracer);
        self.compiled.trace(tracer);
        self.linked.get().inspect(|linked| linked.trace(tracer));
    }
}

impl Code {
    pub fn link<'a>(self, cx: &Cx) -> &'a Linked {
        self.get().linked.get_or_init(|| {
            let body = &self.body;
            self.touch();
            cx.note_linked(self);
            let is_traced = cx.is_traced(self);
            let constant = |name: &Text| {
                let name = name.intern(cx);
                let (name_version, unset) = (&cx.symbols.entry(name).constant_version, Cell::new(Value::UNSET));
                ConstantCache { name, name_version, version: Cell::new(0), value: unset.clone(), base: unset }
            };
            Linked {
                ops: body
                    .ops
                    .iter()
                    .map(|&op| UnsafeCell::new(if is_traced { Op { code: Opcode::Traced, ..op } } else { op }))
                    .collect(),
                literals: body.literals.iter().map(|literal| cx.literal(literal)).collect(),
                sites: body.calls.iter().map(|call| Site::new(cx, self, call)).collect(),
                ivars: body.ivars.iter().map(|name| IvarCache::new(name.intern(cx))).collect(),
                constants: body.constants.iter().map(constant).collect(),
                children: body.children.iter().map(|_| Cell::new(None)).collect(),
            }
        })
    }

    /// For code that has a frame, or that the tier has linked.
    #[inline]
    pub(crate) fn linked<'a>(self) -> &'a Linked {
        // SAFETY: code is linked before it first runs.
        unsafe { self.get().linked.get().unwrap_unchecked() }
    }

    /// An instruction, with what has been seen there.
    pub fn op(self, pc: u32) -> Op {
        let op = self.body.ops[pc as usize];
        // SAFETY: the interpreter writes it only through a raw pointer, on this thread.
        self.linked.get().map_or(op, |linked| Op { code: op.code, ..unsafe { *linked.ops[pc as usize].get() } })
    }

    pub(crate) fn set_traced(self, is_traced: bool) {
        for (own, op) in self.linked().ops.iter().zip(&self.body.ops) {
            // SAFETY: as in `op`.
            unsafe { (*own.get()).code = if is_traced { Opcode::Traced } else { op.code } };
        }
    }

    pub(crate) fn pc_of(self, op: *const Op) -> u32 {
        ((op as usize - self.linked().ops.as_ptr() as usize) / size_of::<Op>()) as u32
    }

    /// The PC of the instruction at `address`, if this linked code has one there.
    pub fn pc_at(self, address: usize) -> Option<u32> {
        let ops = &self.linked().ops;
        let offset = address.checked_sub(ops.as_ptr() as usize)?;
        let pc = offset / size_of::<Op>();
        (offset.is_multiple_of(size_of::<Op>()) && pc < ops.len()).then_some(pc as u32)
    }

    pub fn call_at<'a>(self, pc: u32) -> Option<&'a CallInfo> {
        self.get().body.call_at(pc)
    }

    /// The code of a block that is written in this one.
    #[inline]
    pub fn block(self, cx: &Cx, child: u32) -> Code {
        self.link(cx).children[child as usize].get().unwrap_or_else(|| self.instantiate(cx, child, Some(self), None))
    }

    /// The code for a `def` in this one. Running it again for the same class keeps what has been learned.
    pub(crate) fn method(self, cx: &Cx, child: u32, owner: Class) -> Code {
        let is_nameless = |class: Class| class.is_singleton() && class.attached().kind() != crate::Kind::Class;
        let same_owner = |known: Class| known == owner || is_nameless(known) && is_nameless(owner);
        let known = self.link(cx).children[child as usize].get();
        let fits = |code: &Code| code.scope() == self.scope() && code.owner.is_some_and(same_owner);
        known.filter(fits).unwrap_or_else(|| self.instantiate(cx, child, None, Some(owner)))
    }

    #[cold]
    fn instantiate(self, cx: &Cx, child: u32, parent: Option<Code>, owner: Option<Class>) -> Code {
        let code = cx.new_code(self.body.children[child as usize].clone(), self.scope(), parent, owner);
        self.linked().children[child as usize].set(Some(code));
        self.touch();
        code
    }

    /// Itself and the code that it is written in, out to a method, class body or file.
    pub fn enclosing(self) -> impl Iterator<Item = Code> {
        std::iter::successors(Some(self), |code| code.parent)
    }

    pub fn home(self) -> Code {
        self.enclosing().last().unwrap_or(self)
    }

    /// To be called when `define_method` makes a method of this block.
    pub fn note_definition(self, name: Sym) {
        match self.defined_as.get() {
            Some(first) => self.has_many_names.update(|many| many || first != name),
            None => {
                self.touch();
                self.defined_as.set(Some(name));
            }
        }
    }

    /// The one name that `define_method` has given it, for profiles.
    pub fn defined_as(self) -> Option<Sym> {
        self.defined_as.get().filter(|_| !self.has_many_names.get())
    }

    /// Sends its calls to the interpreter again.
    pub fn reset_entry(self) {
        self.entry.set(crate::run::first_entry);
    }
}

impl Cx {
    pub fn new_code(&self, body: Arc<Body>, scope: Gc<Scope>, parent: Option<Code>, owner: Option<Class>) -> Code {
        let params = &body.params;
        let is_plain = params.count() == params.required.into()
            && params.keyword_rest == Default::default()
            && !(body.kind == BodyKind::Block && params.spreads && params.required == 1);
        self.heap.note_external(weight(&body));
        self.new_internal(CodeData {
            entry: Cell::new(crate::run::first_entry),
            exact_count: if is_plain { params.required.into() } else { u32::MAX },
            register_count: body.register_count,
            parameter_count: params.count() as u16,
            profile: Profile {
                next_check: Cell::new(self.thresholds.calls),
                next_loop_check: Cell::new(self.thresholds.iterations),
                ..Profile::default()
            },
            keywords: params.keywords.iter().map(|(name, _)| name.intern(self)).collect(),
            is_ruby2_keywords: Cell::new(false),
            is_primitive: Cell::new(false),
            defined_as: Cell::new(None),
            has_many_names: Cell::new(false),
            fallback: Cell::new(None),
            compiled: Cell::new(Value::NIL),
            weight: weight(&body).try_into().unwrap_or(u32::MAX),
            linked: OnceCell::new(),
            body,
            scope: Cell::new(scope),
            parent,
            owner,
        })
    }

    pub(crate) fn code_for_owner(&self, code: Code, owner: Class) -> Code {
        let copy = self.new_code(code.body.clone(), code.scope(), None, Some(owner));
        copy.is_ruby2_keywords.set(code.is_ruby2_keywords.get());
        copy
    }

    fn literal(&self, literal: &Literal) -> Value {
        match literal {
            Literal::Immediate(value) => *value,
            Literal::FloatBits(bits) => self.float(f64::from_bits(*bits)),
            Literal::Bignum(number) => self.big_integer(number.clone()),
            Literal::Symbol(name) => name.intern(self).value(),
            Literal::String(text) => self.interned_string(&text.bytes, text.encoding).value(),
            Literal::Core(index) => self.class_at(*index).value(),
        }
    }
}
