//! Classes and modules, and how they are made.
//!
//! Each keeps its ancestors as a flat list, rebuilt when a mixin changes it. Every class and module has
//! its singleton class from the start, so that its header never changes.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::constant::Constant;
use super::core::ClassRef;
use super::library::{DefineConstants, Group, Side};
use super::members::{List, Table};
use super::refining::Refining;
use super::shape::Layout;
use crate::abi::Change;
use crate::heap::{ClassKey, Header, Kind, accessors};
use crate::{Core, Cx, Gc, Method, Native, Result, Sym, Trace, Value, raise};

/// A class or a module.
pub type Class = Gc<ClassData>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Class,
    Module,
    Singleton,
}

#[derive(Clone, Copy)]
pub enum Allocator {
    Plain,
    Custom(fn(&mut Cx, Class) -> Result<Value>),
    None,
}

/// How a class's plain instances start out.
#[derive(Clone, Copy, Trace)]
pub struct Template {
    pub layout: Layout,
    pub bytes: u16,
    pub inline_fields: u8,
}

#[derive(Trace)]
pub struct ClassData {
    pub index: u32,
    #[trace(unsafe_skip)]
    pub role: Role,
    #[trace(unsafe_skip)]
    name: RefCell<Option<Rc<str>>>,
    /// Whether `name` is a path from Object, which never changes again.
    has_permanent_name: Cell<bool>,
    /// The object of a singleton class.
    attached: Cell<Value>,
    superclass: Cell<Option<Class>>,
    /// Its prepended modules, itself, and its included modules.
    pub chain: List<Class>,
    /// These and the lineage are all in the chains of it and its superclasses, which keep them alive.
    #[trace(unsafe_skip)]
    pub ancestors: List<Class>,
    /// From BasicObject down to itself, which makes a test against a class one comparison.
    #[trace(unsafe_skip)]
    lineage: List<Class>,
    /// Its subclasses, and whatever has it in its chain. It does not keep them alive.
    #[trace(unsafe_skip)]
    pub dependents: RefCell<SmallVec<[Class; 2]>>,
    /// Read it through `Cx::methods_of`, which adds the builtins that are `promised`.
    pub(super) methods: Table<Method>,
    #[trace(unsafe_skip)]
    pub(super) promised: List<(Group, Side)>,
    /// The methods as they were before a script first changed them.
    pub(crate) originals: OnceCell<Box<Table<Method>>>,
    /// Methods that only Ruby-written builtins can call.
    pub primitives: Table<Method>,
    /// Read it through `Cx::constants_of`, which runs `promised_constants`.
    pub(super) constants: Table<Constant>,
    #[trace(unsafe_skip)]
    pub(super) promised_constants: Cell<Option<DefineConstants>>,
    pub class_variables: Table<Value>,
    pub(super) refining: OnceCell<Box<Refining>>,
    #[trace(unsafe_skip)]
    allocator: Cell<Allocator>,
    /// The hidden variables that every instance starts with.
    pub fields: List<Sym>,
    pub(crate) template: Cell<Option<Template>>,
    /// Until this is set, an object seen to be of this class stays so.
    has_instance_with_singleton: Cell<bool>,
    /// A bit for each name that a search from here has been for. Many names share each bit.
    searched_names: Cell<u64>,
}

accessors!(ClassData {
    has_permanent_name, set_has_permanent_name: bool;
    attached, pub(super) set_attached: Value;
    superclass, set_superclass: Option<Class>;
    allocator, pub(super) set_allocator: Allocator;
    has_instance_with_singleton, set_has_instance_with_singleton: bool;
});

impl Native for ClassData {
    const KIND: Kind = Kind::Class;

    fn external_bytes(&self) -> usize {
        let lists = self.chain.len() + self.ancestors.len() + self.lineage.len();
        8 * lists + 40 * (self.methods.capacity() + self.class_variables.capacity()) + 96 * self.constants.capacity()
    }
}

impl ClassData {
    pub(super) fn new(role: Role, superclass: Option<Class>) -> ClassData {
        ClassData {
            index: 0,
            role,
            name: RefCell::default(),
            has_permanent_name: Cell::new(false),
            attached: Cell::new(Value::NIL),
            superclass: Cell::new(superclass),
            chain: List::default(),
            ancestors: List::default(),
            lineage: List::default(),
            dependents: RefCell::default(),
            methods: Table::default(),
            promised: List::default(),
            originals: OnceCell::new(),
            primitives: Table::default(),
            constants: Table::default(),
            promised_constants: Cell::new(None),
            class_variables: Table::default(),
            refining: OnceCell::new(),
            allocator: Cell::new(Allocator::Plain),
            fields: List::default(),
            template: Cell::new(None),
            has_instance_with_singleton: Cell::new(false),
            searched_names: Cell::new(0),
        }
    }

    pub fn name(&self) -> Option<Rc<str>> {
        self.name.borrow().clone()
    }

    pub fn is_module(&self) -> bool {
        self.role == Role::Module
    }

    pub fn is_singleton(&self) -> bool {
        self.role == Role::Singleton
    }

    pub(super) fn note_search(&self, name: Sym) {
        self.searched_names.update(|names| names | 1 << (name.index() % 64));
    }

    /// False if no search for a method of this name has passed through it, so that nothing relies on what it has.
    pub(super) fn may_have_been_searched(&self, name: Sym) -> bool {
        self.searched_names.get() & 1 << (name.index() % 64) != 0 || !self.dependents.borrow().is_empty()
    }

    /// Ruby's `<=`.
    #[inline]
    pub fn inherits(&self, other: Class) -> bool {
        if other.is_module() {
            self.ancestors.contains(&other)
        } else {
            self.lineage.get(other.lineage.len() - 1) == Some(other)
        }
    }
}

impl Class {
    pub fn set_name(self, name: Option<&str>, is_permanent: bool) {
        self.name.replace(name.map(Rc::from));
        self.set_has_permanent_name(is_permanent);
    }

    pub(super) fn set_fields(self, fields: Vec<Sym>) {
        self.touch();
        self.fields.replace(fields);
    }

    /// Itself, or for a singleton class the nearest superclass that is not one.
    #[inline]
    pub fn real(self) -> Class {
        std::iter::successors(Some(self), |class| class.superclass())
            .find(|class| !class.is_singleton())
            .unwrap_or(self)
    }

    pub fn prepended_count(self) -> usize {
        self.chain.iter().position(|it| it == self).unwrap_or(0)
    }

    /// The class that a refinement refines.
    pub fn refined(self) -> Option<Class> {
        self.attached().downcast().filter(|_| self.is_module())
    }

    /// It, and then the classes whose class variables it sees. A class's singleton class sees that class's.
    pub fn class_variable_holders(self) -> impl DoubleEndedIterator<Item = Class> {
        let attached = self.attached().downcast::<ClassData>();
        let inherited = attached.filter(|_| self.is_singleton()).unwrap_or(self).get().ancestors.iter();
        std::iter::once(self).filter(move |_| self.is_singleton()).chain(inherited)
    }

    /// Whether it, or the class that it is the singleton class of, is from `Class.allocate` and has no superclass yet.
    pub(crate) fn awaits_superclass(self) -> bool {
        let class = self.attached().downcast().filter(|_| self.is_singleton()).unwrap_or(self);
        class.role == Role::Class && class.superclass().is_none() && class.index != Core::BasicObject as u32
    }

    /// Itself and whatever has it as an ancestor, each after its superclass.
    pub fn with_descendants(self) -> Vec<Class> {
        let (mut found, mut seen, mut next) = (vec![self], FxHashSet::default(), 0);
        while let Some(&class) = found.get(next) {
            // Only through modules can there be two ways to one class.
            let is_new = |dependent: &&Class| !self.is_module() || seen.insert(**dependent);
            found.extend(class.dependents.borrow().iter().filter(is_new));
            next += 1;
        }
        found.sort_by_key(|class| class.lineage.len());
        found
    }

    pub(super) fn rebuild_ancestors(self) {
        let above = self.superclass().map(Gc::get);
        let mut ancestors = Vec::with_capacity(self.chain.len() + above.map_or(0, |it| it.ancestors.len()));
        let mut lineage = Vec::with_capacity(1 + above.map_or(0, |it| it.lineage.len()));
        self.chain.copy_to(&mut ancestors);
        if let Some(above) = above {
            above.ancestors.copy_to(&mut ancestors);
            above.lineage.copy_to(&mut lineage);
        }
        lineage.push(self);
        self.touch();
        self.ancestors.replace(ancestors);
        self.lineage.replace(lineage);
    }

    /// Links a class to its superclass: at creation, or later for one from `Class.allocate`.
    fn inherit(self, superclass: Option<Class>) {
        self.set_superclass(superclass);
        if let Some(superclass) = superclass {
            superclass.dependents.borrow_mut().push(self);
            self.set_allocator(superclass.allocator());
            self.set_fields(superclass.fields.to_vec());
        }
        self.rebuild_ancestors();
    }
}

impl Cx {
    #[inline]
    pub fn class_at(&self, index: u32) -> Class {
        self.classes.at(index)
    }

    /// Where method lookup starts: the singleton class if there is one.
    #[inline]
    pub fn lookup_class(&self, value: Value) -> Class {
        self.class_at(value.class_key().class_index())
    }

    /// Ruby's `class`.
    #[inline]
    pub fn class_of(&self, value: Value) -> Class {
        self.lookup_class(value).real()
    }

    #[inline]
    pub fn is_a(&self, value: Value, class: impl ClassRef) -> bool {
        self.lookup_class(value).inherits(class.resolve(self))
    }

    pub(super) fn register_class(&self, key: ClassKey, data: ClassData) -> Class {
        let class = self.classes.add(self.is_booting, |index| self.new_keyed(key, ClassData { index, ..data }));
        if self.classes.is_nearly_full() {
            self.interrupter.ring();
        }
        if self.is_booting {
            // The interpreter's fast paths rely on core classes with no search.
            class.searched_names.set(u64::MAX);
        }
        class.chain.replace(vec![class]);
        class.inherit(class.superclass());
        self.heap.note_external(class.external_bytes());
        class
    }

    /// An anonymous class. No hook runs.
    pub fn new_class(&self, superclass: Option<Class>) -> Class {
        let key = ClassKey::core(Core::Class, Kind::Class);
        let class = self.register_class(key, ClassData::new(Role::Class, superclass));
        self.attach_singleton(class.value());
        class
    }

    /// Gives a class from `Class.allocate` its superclass.
    pub fn set_superclass(&self, class: Class, superclass: Class) {
        let singleton = self.lookup_class(class.value());
        class.inherit(Some(superclass));
        singleton.superclass().inspect(|old| old.dependents.borrow_mut().retain(|it| *it != singleton));
        singleton.inherit(Some(self.lookup_class(superclass.value())));
        for changed in [class, singleton] {
            changed.with_descendants().into_iter().for_each(Class::rebuild_ancestors);
            self.heap.note_external(changed.external_bytes());
        }
    }

    /// An anonymous module, an instance of `class`.
    pub fn new_module(&self, class: Class) -> Class {
        let module = self.register_class(ClassKey::new(class.index, Kind::Class), ClassData::new(Role::Module, None));
        self.attach_singleton(module.value());
        module
    }

    pub fn check_inheritable(&mut self, superclass: Value) -> Result<Class> {
        let Some(class) = superclass.downcast::<ClassData>().filter(|class| !class.is_module()) else {
            let article =
                if matches!(superclass, Value::NIL | Value::TRUE | Value::FALSE) { "" } else { "an instance of " };
            raise!(
                self,
                TypeError,
                "superclass must be an instance of Class (given {article}{})",
                self.describe_type(superclass)
            );
        };
        if class.is_singleton() {
            raise!(self, TypeError, "can't make subclass of singleton class");
        }
        if class == self.core(Core::Class) {
            raise!(self, TypeError, "can't make subclass of Class");
        }
        if class.superclass().is_none() && class != self.core(Core::BasicObject) {
            raise!(self, TypeError, "can't inherit uninitialized class");
        }
        Ok(class)
    }

    pub fn existing_singleton(&self, value: Value) -> Option<Class> {
        Some(self.lookup_class(value)).filter(|class| class.is_singleton() && class.attached() == value)
    }

    pub fn singleton_class(&mut self, value: Value) -> Result<Class> {
        if matches!(value, Value::NIL | Value::TRUE | Value::FALSE) {
            return Ok(self.lookup_class(value));
        }
        if matches!(value.kind(), Kind::Immediate | Kind::Float | Kind::Bignum) {
            raise!(self, TypeError, "can't define singleton");
        }
        Ok(self.attach_singleton(value))
    }

    /// The singleton class, for a script to hold. A metaclass borrows its own singleton class until then.
    pub fn exposed_singleton_class(&mut self, value: Value) -> Result<Class> {
        let singleton = self.singleton_class(value)?;
        if value.kind() == Kind::Class {
            self.attach_singleton(singleton.value());
        }
        Ok(singleton)
    }

    /// `value` is a cell.
    pub(crate) fn attach_singleton(&self, value: Value) -> Class {
        if let Some(existing) = self.existing_singleton(value) {
            return existing;
        }
        let superclass = match value.downcast::<ClassData>().and_then(|class| class.superclass()) {
            Some(superclass) => self.attach_singleton(superclass.value()),
            None => self.lookup_class(value),
        };
        // Until it needs its own, a singleton class shares the singleton class of its real superclass.
        let shared = superclass.value().class_key();
        let data = ClassData { attached: Cell::new(value), ..ClassData::new(Role::Singleton, Some(superclass)) };
        let singleton = self.register_class(shared, data);
        singleton.header().set(Header::FROZEN, value.is_frozen());
        self.change_class(value, singleton);
        singleton
    }

    /// Makes a cell an instance of `class`, whose instances must be laid out alike. A singleton class is left behind.
    pub fn change_class(&self, value: Value, class: Class) {
        let (header, old) = (value.header().expect("an immediate keeps its class"), self.lookup_class(value));
        if old == class {
            return;
        }
        header.set_class_index(class.index);
        if !old.has_instance_with_singleton() {
            old.set_has_instance_with_singleton(true);
            self.announce(Change::Singleton(old));
        }
    }

    /// Freezes an object and its singleton class.
    pub fn freeze(&self, value: Value) -> Value {
        self.existing_singleton(value).inspect(|singleton| _ = singleton.value().freeze());
        value.freeze()
    }

    /// `Module#to_s`, without calling Ruby.
    pub fn class_name(&self, class: Class) -> String {
        let (mut class, mut depth) = (class, 0);
        while let Some(attached) = class.attached().downcast::<ClassData>().filter(|_| class.name().is_none()) {
            (class, depth) = (attached, depth + 1);
        }
        let innermost = match class.name() {
            Some(name) => name.to_string(),
            None if class.is_singleton() => format!("#<Class:{}>", self.default_to_s(class.attached())),
            None => self.default_to_s(class.value()),
        };
        if depth == 0 { innermost } else { "#<Class:".repeat(depth) + &innermost + &">".repeat(depth) }
    }

    /// The name of a value's class.
    pub fn type_name(&self, value: Value) -> String {
        self.class_name(self.class_of(value))
    }

    /// `Kernel#to_s`.
    pub fn default_to_s(&self, value: Value) -> String {
        format!("#<{}:{:#018x}>", self.type_name(value), value.bits())
    }
}
