//! Classes and modules, and how they are made.
//!
//! Each keeps its ancestors as a flat list, rebuilt when a mixin changes it. Every class and module has
//! its singleton class from the start, so that its header never changes.

use std::cell::{Cell, RefCell};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::constant::Constant;
use super::core::ClassRef;
use super::library::{Group, Side};
use super::shape::Layout;
use crate::heap::{ClassKey, Header, Kind};
use crate::tier::Change;
use crate::{Core, Cx, Gc, Method, Native, Result, Sym, Trace, Value, raise};

pub type Table<T> = IndexMap<Sym, T, FxBuildHasher>;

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

/// A module's part in refinements.
#[derive(Default, Trace)]
pub struct Refining {
    /// For a refinement, the module that called `refine`.
    pub holder: Option<Class>,
    /// Each class that it has refined, with the refinement.
    pub held: Vec<(Class, Class)>,
    /// The scope of each of its `refine` blocks, where its later refinements are active too.
    pub scopes: Vec<Gc<crate::code::Scope>>,
}

#[derive(Trace)]
pub struct ClassData {
    pub index: u32,
    #[trace(unsafe_skip)]
    pub role: Role,
    pub name: Option<String>,
    /// Whether `name` is a path from Object, which never changes again.
    pub has_permanent_name: bool,
    /// The object of a singleton class.
    pub attached: Value,
    pub superclass: Option<Class>,
    /// Its prepended modules, itself, and its included modules.
    pub chain: SmallVec<[Class; 2]>,
    pub ancestors: Vec<Class>,
    /// From BasicObject down to itself, which makes a test against a class one comparison.
    lineage: Vec<Class>,
    /// Its subclasses, and whatever has it in its chain. It does not keep them alive.
    #[trace(unsafe_skip)]
    pub dependents: RefCell<SmallVec<[Class; 2]>>,
    /// Read it through `Cx::methods_of`, which adds the builtins that are `promised`.
    pub(super) methods: Table<Method>,
    #[trace(unsafe_skip)]
    pub(super) promised: Vec<(Group, Side)>,
    /// The methods as they were before a script first changed them.
    pub(crate) originals: Option<Box<Table<Method>>>,
    /// Methods that only Ruby-written builtins can call.
    pub primitives: Table<Method>,
    /// Read it through `Cx::constants_of`, which runs `promised_constants`.
    pub(super) constants: Table<Constant>,
    #[trace(unsafe_skip)]
    pub(super) promised_constants: Option<fn(&Cx, Class)>,
    pub class_variables: Table<Value>,
    pub refining: Option<Box<Refining>>,
    #[trace(unsafe_skip)]
    pub allocator: Allocator,
    /// The hidden variables that every instance starts with.
    pub fields: Vec<Sym>,
    pub(crate) template: Cell<Option<Template>>,
    /// Until this is set, an object seen to be of this class stays so.
    pub has_instance_with_singleton: bool,
}

impl Native for ClassData {
    const KIND: Kind = Kind::Class;

    fn external_bytes(&self) -> usize {
        let lists = self.chain.capacity() + self.ancestors.capacity() + self.lineage.capacity();
        8 * lists + 40 * (self.methods.capacity() + self.class_variables.capacity()) + 96 * self.constants.capacity()
    }
}

impl ClassData {
    pub(super) fn new(role: Role, superclass: Option<Class>) -> ClassData {
        ClassData {
            index: 0,
            role,
            name: None,
            has_permanent_name: false,
            attached: Value::NIL,
            superclass,
            chain: SmallVec::new(),
            ancestors: Vec::new(),
            lineage: Vec::new(),
            dependents: RefCell::default(),
            methods: Table::default(),
            promised: Vec::new(),
            originals: None,
            primitives: Table::default(),
            constants: Table::default(),
            promised_constants: None,
            class_variables: Table::default(),
            refining: None,
            allocator: Allocator::Plain,
            fields: Vec::new(),
            template: Cell::new(None),
            has_instance_with_singleton: false,
        }
    }

    pub fn is_module(&self) -> bool {
        self.role == Role::Module
    }

    pub fn is_singleton(&self) -> bool {
        self.role == Role::Singleton
    }

    /// Ruby's `<=`.
    #[inline]
    pub fn inherits(&self, other: Class) -> bool {
        if other.is_module() {
            self.ancestors.contains(&other)
        } else {
            self.lineage.get(other.lineage.len() - 1) == Some(&other)
        }
    }
}

impl Class {
    /// Itself, or for a singleton class the nearest superclass that is not one.
    #[inline]
    pub fn real(self) -> Class {
        std::iter::successors(Some(self), |class| class.superclass).find(|class| !class.is_singleton()).unwrap_or(self)
    }

    pub fn prepended_count(self) -> usize {
        self.chain.iter().position(|&it| it == self).unwrap_or(0)
    }

    /// The class that a refinement refines.
    pub fn refined(self) -> Option<Class> {
        self.attached.downcast().filter(|_| self.is_module())
    }

    /// It, and then the classes whose class variables it sees. A class's singleton class sees that class's.
    pub fn class_variable_holders(self) -> impl DoubleEndedIterator<Item = Class> {
        let attached = self.attached.downcast::<ClassData>();
        let inherited = attached.filter(|_| self.is_singleton()).unwrap_or(self).get().ancestors.iter().copied();
        std::iter::once(self).filter(move |_| self.is_singleton()).chain(inherited)
    }

    /// Whether it, or the class that it is the singleton class of, is from `Class.allocate` and has no superclass yet.
    pub(super) fn awaits_superclass(self) -> bool {
        let class = self.attached.downcast().filter(|_| self.is_singleton()).unwrap_or(self);
        class.role == Role::Class && class.superclass.is_none() && class.index != Core::BasicObject as u32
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
        let data = self.edit();
        let (inherited, lineage) =
            data.superclass.map_or((&[][..], &[][..]), |it| (&it.get().ancestors[..], &it.get().lineage[..]));
        for (list, first, rest) in
            [(&mut data.ancestors, &data.chain[..], inherited), (&mut data.lineage, lineage, &[self])]
        {
            list.clear();
            list.reserve_exact(first.len() + rest.len());
            list.extend_from_slice(first);
            list.extend_from_slice(rest);
        }
    }

    /// Links a class to its superclass: at creation, or later for one from `Class.allocate`.
    fn inherit(self, superclass: Option<Class>) {
        let data = self.edit();
        data.superclass = superclass;
        if let Some(superclass) = superclass {
            superclass.dependents.borrow_mut().push(self);
            data.allocator = superclass.allocator;
            data.fields.clone_from(&superclass.fields);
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
        let class = self.new_keyed(key, data);
        class.edit().index = self.classes.add(class, self.is_booting);
        if self.classes.is_nearly_full() {
            self.interrupter.ring();
        }
        class.edit().chain.push(class);
        class.inherit(class.superclass);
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
        singleton.superclass.inspect(|old| old.dependents.borrow_mut().retain(|it| *it != singleton));
        singleton.inherit(Some(self.lookup_class(superclass.value())));
        for changed in [class, singleton] {
            changed.with_descendants().into_iter().for_each(Class::rebuild_ancestors);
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
        if class.superclass.is_none() && class != self.core(Core::BasicObject) {
            raise!(self, TypeError, "can't inherit uninitialized class");
        }
        Ok(class)
    }

    pub fn existing_singleton(&self, value: Value) -> Option<Class> {
        Some(self.lookup_class(value)).filter(|class| class.is_singleton() && class.attached == value)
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
        let superclass = match value.downcast::<ClassData>().and_then(|class| class.superclass) {
            Some(superclass) => self.attach_singleton(superclass.value()),
            None => self.lookup_class(value),
        };
        // Until it needs its own, a singleton class shares the singleton class of its real superclass.
        let shared = superclass.value().class_key();
        let mut data = ClassData::new(Role::Singleton, Some(superclass));
        data.attached = value;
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
        if !std::mem::replace(&mut old.edit().has_instance_with_singleton, true) {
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
        while let Some(attached) = class.attached.downcast::<ClassData>().filter(|_| class.name.is_none()) {
            (class, depth) = (attached, depth + 1);
        }
        let innermost = match &class.name {
            Some(name) => name.clone(),
            None if class.is_singleton() => format!("#<Class:{}>", self.default_to_s(class.attached)),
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
