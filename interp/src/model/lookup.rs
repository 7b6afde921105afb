//! Finding methods, and keeping the caches of what was found true.
//!
//! Every cache is guarded by a version per method name, so a definition disturbs only calls of that name.

use std::cell::Cell;

use crate::abi::Change;
use crate::code::Scope;
use crate::{Class, Core, Cx, Gc, Method, MethodBody, Sym, sym};

const FIRST_CACHE_SIZE: usize = 2048;
const MOST_CACHE_SIZE: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Cached {
    class: u32,
    name: Sym,
    version: u32,
    method: Option<Method>,
}

const EMPTY: Cached = Cached { class: u32::MAX, name: sym::PLUS, version: 0, method: None };

/// Serves the call sites that see many classes, and calls from Rust.
///
/// A full collection clears it, since that may free classes and names. Until then `Caches::keep` keeps its methods.
pub(crate) struct MethodCache {
    /// Their number is a power of two.
    slots: Box<[Cell<Cached>]>,
    /// How many entries have given way to another since the last collection.
    evictions: Cell<usize>,
}

impl Default for MethodCache {
    fn default() -> MethodCache {
        MethodCache::with_size(FIRST_CACHE_SIZE)
    }
}

impl MethodCache {
    fn with_size(size: usize) -> MethodCache {
        MethodCache { slots: vec![Cell::new(EMPTY); size].into(), evictions: Cell::new(0) }
    }

    pub(crate) fn clear(&self) {
        self.slots.iter().for_each(|slot| slot.set(EMPTY));
    }

    /// At a collection.
    pub(crate) fn grow_if_crowded(&mut self) {
        let size = self.slots.len();
        if self.evictions.take() > size / 2 && size < MOST_CACHE_SIZE {
            *self = MethodCache::with_size(2 * size);
        }
    }
}

/// Which classes still have all their builtin operators. Without one, the interpreter makes ordinary calls.
#[derive(Clone, Copy, PartialEq)]
pub struct FastPaths {
    /// One or zero, to be combined with the tags of both operands.
    pub integer: u64,
    pub float: bool,
    pub array: bool,
    /// `==`, `!=`, `===` and `!` on nil, true, false and symbols.
    pub identity: bool,
}

impl FastPaths {
    pub const ALL: FastPaths = FastPaths { integer: 1, float: true, array: true, identity: true };
    pub const NONE: FastPaths = FastPaths { integer: 0, float: false, array: false, identity: false };
}

impl Cx {
    #[inline]
    pub fn find_method(&self, class: Class, name: Sym) -> Option<Method> {
        self.find_method_at(class.index, name)
    }

    #[inline]
    pub(crate) fn find_method_at(&self, class: u32, name: Sym) -> Option<Method> {
        let version = self.symbols.entry(name).method_version.get();
        let slots = &self.method_cache.slots;
        let slot = &slots[(class.wrapping_mul(157) ^ name.index()) as usize & (slots.len() - 1)];
        let cached = slot.get();
        if cached.class == class && cached.name == name && cached.version == version {
            return cached.method;
        }
        self.search_and_cache(slot, class, name, version)
    }

    #[inline(never)]
    fn search_and_cache(&self, slot: &Cell<Cached>, class: u32, name: Sym, version: u32) -> Option<Method> {
        let method = self.search(self.class_at(class), 0, name);
        if !self.class_at(class).awaits_superclass() && method.is_none_or(|method| self.caches.keep(method)) {
            self.method_cache.evictions.update(|count| count + usize::from(slot.get().class != EMPTY.class));
            slot.set(Cached { class, name, version, method });
        }
        method
    }

    /// Looks through `class`'s ancestors from position `from` on.
    #[inline(never)]
    fn search(&self, class: Class, from: usize, name: Sym) -> Option<Method> {
        class.note_search(name);
        let ancestors = &class.ancestors;
        let (at, found) =
            (from..ancestors.len()).find_map(|at| Some((at, self.methods_of(ancestors.at(at)).get(&name)?)))?;
        match found.body() {
            MethodBody::Undefined => None,
            MethodBody::Inherited => {
                let in_object = || self.find_method(self.core(Core::Object), name).filter(|_| class.is_module());
                let inherited = self.search(class, at + 1, name).or_else(in_object)?;
                Some(self.copy_method(inherited, |it| (it.visibility, it.owner) = (found.visibility, found.owner)))
            }
            _ => {
                self.compile_if_deferred(found);
                // An alias has its definer's place among the ancestors of the class that made it.
                let is_alias = found.definer != ancestors.at(at);
                let start = if is_alias { at.saturating_sub(ancestors.at(at).prepended_count()) } else { at };
                let earlier = ancestors.iter().take(start).filter(|&it| it == found.definer).count() as u8;
                Some(if earlier == 0 { found } else { self.copy_method(found, |it| it.occurrence += earlier) })
            }
        }
    }

    /// What `super` reaches from `method`, for a receiver whose lookup starts at `class`.
    pub fn find_super(&self, class: Class, method: Method) -> Option<Method> {
        let mut places = (0..class.ancestors.len()).filter(|&at| class.ancestors.at(at) == method.definer);
        let after = places.nth(method.occurrence.into()).map_or(0, |at| at + 1);
        self.search(class, after, method.original_name)
    }

    /// The builtin or primitive of this name, whatever scripts have defined since.
    pub fn find_original(&self, class: Class, name: Sym) -> Option<Method> {
        class.note_search(name);
        let found = class.ancestors.iter().find_map(|holder| {
            let original = holder.originals.get().map_or(self.methods_of(holder), Box::as_ref).get(&name);
            holder.primitives.get(&name).or(original.filter(|method| method.is_builtin()))
        })?;
        self.compile_if_deferred(found);
        Some(found)
    }

    /// Like `find_method`, with the refinements that are active in `scope`.
    pub fn find_refined(&self, scope: Gc<Scope>, class: Class, name: Sym) -> Option<Method> {
        if scope.refinements.is_empty() {
            return self.find_method(class, name);
        }
        self.search_refined(scope, class, 0, name, |_| true)
    }

    /// `is_wanted` chooses among the refinements of the ancestor at `from`.
    pub(crate) fn search_refined(
        &self,
        scope: Gc<Scope>,
        class: Class,
        from: usize,
        name: Sym,
        mut is_wanted: impl FnMut(Class) -> bool,
    ) -> Option<Method> {
        class.note_search(name);
        for (at, holder) in class.ancestors.iter().enumerate().skip(from) {
            // A class's refinements come before the modules that are prepended to it, and before theirs.
            let starts_here = |refined: Class| class.ancestors.get(at + refined.prepended_count()) == Some(refined);
            let active = scope.refinements.iter().rev().filter(|(refined, _)| starts_here(*refined));
            let of_owner = active.clone().filter(|(refined, _)| *refined != holder);
            let ordered = of_owner.chain(active.filter(|(refined, _)| *refined == holder));
            let mut wanted = ordered.filter(|(_, refinement)| at > from || is_wanted(*refinement));
            if let Some(refined) = wanted.find_map(|(_, refinement)| self.find_method(refinement, name)) {
                return Some(refined);
            }
            if self.methods_of(holder).contains_key(&name) {
                return self.search(class, at, name);
            }
        }
        None
    }

    /// Whether `name` on `class` is still the core library's.
    pub fn is_builtin_method(&self, class: Class, name: Sym) -> bool {
        self.find_method(class, name).is_some_and(|method| method.is_builtin())
    }

    /// Whether a method of this name has changed anywhere since the core library was defined.
    pub fn is_defined_by_script(&self, name: Sym) -> bool {
        self.symbols.entry(name).is_defined_by_script.get()
    }

    /// Whether a lookup of this name may depend on the refinements where it is made.
    pub fn is_refined(&self, name: Sym) -> bool {
        self.symbols.entry(name).is_refined.get()
    }

    /// It changes whenever a call of `name` may reach another method than before.
    pub fn method_version(&self, name: Sym) -> u32 {
        self.symbols.entry(name).method_version.get()
    }

    /// To be called when a call of `name` may reach another method than before.
    pub fn method_changed(&self, name: Sym) {
        self.symbols.entry(name).method_version.update(|version| version.wrapping_add(1));
        if !self.is_booting {
            self.symbols.entry(name).is_defined_by_script.set(true);
            if name <= sym::NOT {
                self.close_fast_paths(name);
            }
            self.announce(Change::Method(name));
        }
    }

    /// `method_changed` for what one class has. Filling a new class or singleton class disturbs no caller.
    pub(super) fn method_changed_in(&self, class: Class, name: Sym) {
        if class.may_have_been_searched(name) || class.refined().is_some() || !self.is_defined_by_script(name) {
            self.method_changed(name);
        }
    }

    fn close_fast_paths(&self, name: Sym) {
        let is_intact = |class| {
            let class = self.core(class);
            let original = self.find_original(class, name);
            original.is_none() || original == self.find_method(class, name)
        };
        let mut paths = self.fast_paths.get();
        paths.integer &= u64::from(is_intact(Core::Integer));
        paths.float &= is_intact(Core::Float);
        paths.array &= is_intact(Core::Array);
        paths.identity &= [Core::NilClass, Core::TrueClass, Core::FalseClass, Core::Symbol].into_iter().all(is_intact);
        self.fast_paths.set(paths);
    }
}
