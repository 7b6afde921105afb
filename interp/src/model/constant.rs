//! Constants and class variables.

use std::rc::Rc;

use super::class::ClassData;
use crate::abi::Change;
use crate::code::Scope;
use crate::{Class, Core, Cx, Gc, Result, Sym, Thrown, Trace, Value, raise, sym};

#[derive(Trace, Clone)]
pub struct Constant {
    /// Unset while an autoload has not defined it.
    pub value: Value,
    /// The path of an autoload, or nil.
    pub autoload: Value,
    /// While its autoload runs, other threads wait even once it has a value.
    pub is_loading: bool,
    pub is_private: bool,
    pub is_deprecated: bool,
    /// File and line.
    #[trace(unsafe_skip)]
    pub location: Option<Rc<(String, i32)>>,
}

impl Constant {
    pub fn new(value: Value) -> Constant {
        Constant {
            value,
            autoload: Value::NIL,
            is_loading: false,
            is_private: false,
            is_deprecated: false,
            location: None,
        }
    }
}

/// A constant that a search found.
#[derive(Clone, Copy)]
pub struct Found {
    pub owner: Class,
    /// Unset for an autoload that the search was asked not to run.
    pub value: Value,
    pub is_private: bool,
    pub is_deprecated: bool,
    /// Only the thread that runs its autoload may see it yet.
    pub is_loading: bool,
}

impl Found {
    /// Whether every later search would give this value, and do nothing else.
    pub fn may_be_cached(self) -> bool {
        self.value != Value::UNSET && !self.is_deprecated && !self.is_loading
    }
}

/// What compiled code may take a constant for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Settled {
    Value(Value),
    /// It has a value that only one thread may see yet.
    Loading,
    /// It is missing, or reading it does more than give a value.
    No,
}

/// How far a search goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Own,
    /// As `A::B` does: the ancestors, but not Object's own constants.
    Scoped,
    /// As `const_get` does: the ancestors, and for a module Object's too.
    Inherited,
}

impl Cx {
    pub fn constant_changed(&self, name: Sym) {
        self.symbols.entry(name).constant_version.update(|version| version.wrapping_add(1));
        self.announce(Change::Constant(name));
    }

    /// What `name`, or `base::name`, gives in `code`, where that takes no autoload, hook or warning.
    pub fn settled_constant(&self, code: crate::Code, base: Option<Class>, name: Sym) -> Settled {
        if let Some(value) = self.sealed_constant_in(code, base, name) {
            return Settled::Value(value);
        }
        let (scope, object) = (code.scope(), self.core(Core::Object));
        let own = |holder: Class| Some((holder, self.constants_of(holder).get(&name)?));
        let inherited = |class: Class| own(class).or_else(|| class.ancestors.iter().find_map(own));
        let visible = |class: Class| inherited(class).or_else(|| inherited(object).filter(|_| class.is_module()));
        let found = match base {
            Some(base) => {
                inherited(base).filter(|(holder, it)| !it.is_private && (*holder != object || base == object))
            }
            None => scope
                .nesting()
                .find_map(own)
                .or_else(|| visible(scope.class))
                .or_else(|| visible(scope.class.attached().downcast().filter(|_| !scope.is_instance_eval)?)),
        };
        match found {
            Some((_, constant)) if constant.is_loading => Settled::Loading,
            Some((_, constant)) if constant.value != Value::UNSET && !constant.is_deprecated => {
                Settled::Value(constant.value)
            }
            _ => Settled::No,
        }
    }

    /// The core library's constants are not open to redefinition.
    pub(crate) fn sealed_constant_in(&self, code: crate::Code, base: Option<Class>, name: Sym) -> Option<Value> {
        match base {
            _ if !code.body.source.is_builtin => None,
            Some(base) => self.core_constant_of(base, name),
            None => self.sealed_constant(code.scope(), name),
        }
    }

    /// Sets a constant with no check, warning or hook.
    pub fn init_constant(&self, owner: Class, name: Sym, value: Value) {
        let old = owner.constants.get(&name).unwrap_or_else(|| Constant::new(value));
        owner.touch();
        owner.constants.insert(name, Constant { value, autoload: Value::NIL, ..old });
        if let Some(class) = value.downcast::<ClassData>() {
            self.name_class(class, owner, name);
        }
        self.constant_changed(name);
    }

    fn name_class(&self, class: Class, owner: Class, name: Sym) {
        if class.has_permanent_name() || class.name().is_some() && !owner.has_permanent_name() {
            return;
        }
        let is_top_level = owner == self.core(Core::Object);
        let mut unnamed = vec![(class, owner, name)];
        while let Some((class, owner, name)) = unnamed.pop() {
            let is_permanent = is_top_level || owner.has_permanent_name();
            class.set_name(Some(&self.constant_path(owner, name)), is_permanent);
            let nested = class.constants.iter().filter_map(|(name, it)| Some((it.value.downcast()?, class, name)));
            unnamed.extend(nested.filter(|it: &(Class, _, _)| is_permanent && !it.0.has_permanent_name()));
        }
    }

    pub fn constant_path(&self, owner: Class, name: Sym) -> String {
        if owner == self.core(Core::Object) {
            self.text(name)
        } else {
            [&self.class_name(owner), "::", &String::from_utf8_lossy(self.symbol_bytes(name))].concat()
        }
    }

    /// Sets a constant as a script does.
    pub fn set_constant(&mut self, owner: Class, name: Sym, value: Value) -> Result<()> {
        self.store_constant(owner, name, value)?;
        self.constant_added(owner, name)
    }

    pub fn store_constant(&mut self, owner: Class, name: Sym, value: Value) -> Result<()> {
        self.check_mutable(owner.value())?;
        if let Some(old) = self.constants_of(owner).get(&name).filter(|old| old.value != Value::UNSET) {
            self.warn(&format!("already initialized constant {}", self.constant_path(owner, name)))?;
            if let Some((path, line)) = old.location.as_deref() {
                self.warn_text(&format!(
                    "{path}:{line}: warning: previous definition of {} was here\n",
                    self.text(name)
                ))?;
            }
        }
        self.keep_core_constant(owner, name);
        self.init_constant(owner, name, value);
        if let Some(constant) = owner.constants.get(&name) {
            owner.constants.insert(name, Constant { location: self.caller_position().map(Rc::new), ..constant });
        }
        Ok(())
    }

    pub fn constant_added(&mut self, owner: Class, name: Sym) -> Result<()> {
        if !self.is_booting {
            self.call(owner.value(), "const_added", &[name.value()])?;
        }
        Ok(())
    }

    fn own_constant(&mut self, owner: Class, name: Sym, autoloads: bool) -> Result<Option<Found>> {
        let Some(constant) = self.constants_of(owner).get(&name) else { return Ok(None) };
        let Constant { value, is_private, is_deprecated, is_loading, .. } = constant;
        // The core library knows whether this thread is the one that is loading the file.
        if value != Value::UNSET && !(is_loading && autoloads)
            || !autoloads && self.call_original(owner.value(), "pending_autoload?", &[name.value()])?.is_truthy()
        {
            return Ok(Some(Found { owner, value, is_private, is_deprecated, is_loading }));
        }
        if autoloads && self.call_original(owner.value(), "run_autoload", &[name.value()])?.is_truthy() {
            return Ok(self.own_constant(owner, name, false)?.filter(|found| found.value != Value::UNSET));
        }
        Ok(None)
    }

    pub fn find_constant(&mut self, class: Class, name: Sym, reach: Reach, autoloads: bool) -> Result<Option<Found>> {
        let object = self.core(Core::Object);
        if let found @ Some(_) = self.own_constant(class, name, autoloads)? {
            return Ok(found);
        }
        let mut next = 0;
        while let Some(holder) = class.ancestors.get(next).filter(|_| reach != Reach::Own) {
            if holder != class
                && let Some(found) = self.own_constant(holder, name, autoloads)?
            {
                return Ok(Some(found).filter(|_| reach != Reach::Scoped || holder != object));
            }
            next += 1;
        }
        if reach == Reach::Inherited && class.is_module() {
            return self.find_constant(object, name, reach, autoloads);
        }
        Ok(None)
    }

    pub fn find_lexical_constant(&mut self, scope: Gc<Scope>, name: Sym, autoloads: bool) -> Result<Option<Found>> {
        for class in scope.nesting() {
            if let found @ Some(_) = self.own_constant(class, name, autoloads)? {
                return Ok(found);
            }
        }
        let found = self.find_constant(scope.class, name, Reach::Inherited, autoloads)?;
        match scope.class.attached().downcast::<ClassData>() {
            // Inside `class << self`, the class's own ancestors count too.
            Some(attached) if found.is_none() && !scope.is_instance_eval => {
                self.find_constant(attached, name, Reach::Inherited, autoloads)
            }
            _ => Ok(found),
        }
    }

    /// A search's value, or else what `const_missing` of `class` gives.
    pub fn constant_or_missing(&mut self, found: Option<Found>, class: Class, name: Sym) -> Result<Value> {
        let Some(found) = found else { return self.call(class.value(), sym::CONST_MISSING, &[name.value()]) };
        if found.is_deprecated {
            let owner =
                if found.owner == self.core(Core::Object) { String::new() } else { self.class_name(found.owner) };
            self.warn_in("deprecated", &format!("constant {owner}::{} is deprecated", self.text(name)))?;
        }
        Ok(found.value)
    }

    /// `class::name`, and whether the answer may be cached.
    pub fn scoped_constant(&mut self, class: Class, name: Sym) -> Result<(Value, bool)> {
        let found = self.find_constant(class, name, Reach::Scoped, true)?;
        if let Some(Found { owner, .. }) = found.filter(|found| found.is_private) {
            if self.is_builtin_method(self.lookup_class(class.value()), sym::CONST_MISSING) {
                let message = format!("private constant {}::{} referenced", self.class_name(owner), self.text(name));
                return Err(self.name_error(Core::NameError, message, name, owner.value()));
            }
            return Ok((self.constant_or_missing(None, class, name)?, false));
        }
        Ok((self.constant_or_missing(found, class, name)?, found.is_some_and(Found::may_be_cached)))
    }

    pub fn uninitialized_constant(&mut self, class: Class, name: Sym) -> Thrown {
        let mut owner = self.shown_name(class);
        if owner == self.default_to_s(class.value()) {
            match self.inspect(class.value()) {
                Ok(shown) => owner = shown.lossy(),
                Err(thrown) => return thrown,
            }
        }
        let owner = if class == self.core(Core::Object) { String::new() } else { owner + "::" };
        let message = format!("uninitialized constant {owner}{}", self.text(name));
        self.name_error(Core::NameError, message, name, class.value())
    }

    /// The class that holds a class variable, as seen from `class`.
    pub fn class_variable_owner(&mut self, class: Class, name: Sym) -> Result<Option<Class>> {
        let mut holders = class.class_variable_holders().filter(|it| it.class_variables.contains_key(&name));
        let Some(nearest) = holders.next() else { return Ok(None) };
        if self.symbols.entry(name).class_variables.get() > 1
            && let Some(farthest) = holders.rfind(|&holder| holder != nearest)
        {
            let (name, nearest, farthest) = (self.text(name), self.class_name(nearest), self.class_name(farthest));
            raise!(self, RuntimeError, "class variable {name} of {nearest} is overtaken by {farthest}");
        }
        Ok(Some(nearest))
    }

    pub fn class_variable(&mut self, class: Class, name: Sym) -> Result<Value> {
        let Some(owner) = self.class_variable_owner(class, name)? else {
            let message = format!("uninitialized class variable {} in {}", self.text(name), self.class_name(class));
            return Err(self.name_error(Core::NameError, message, name, class.value()));
        };
        Ok(owner.class_variables.get(&name).unwrap_or_default())
    }

    pub fn set_class_variable(&mut self, class: Class, name: Sym, value: Value) -> Result<()> {
        let owner = self.class_variable_owner(class, name)?.unwrap_or(class);
        self.check_mutable(owner.value())?;
        owner.put_class_variable(self, name, value);
        Ok(())
    }
}

impl Class {
    /// Sets one of its own class variables, with no check.
    pub fn put_class_variable(self, cx: &Cx, name: Sym, value: Value) {
        if !self.class_variables.contains_key(&name) {
            cx.symbols.entry(name).class_variables.update(|count| count.saturating_add(1));
        }
        self.touch();
        self.class_variables.insert(name, value);
    }

    pub fn take_class_variable(self, name: Sym) -> Option<Value> {
        self.class_variables.remove(name)
    }
}
