//! How a class makes its instances.

use rustc_hash::FxHashSet;

use super::class::Template;
use super::core::ClassRef;
use super::shape::MAX_INLINE;
use crate::{Allocator, Class, Core, Cx, Kind, MethodBody, Result, Value, raise};

impl Cx {
    pub fn set_allocator(&self, class: impl ClassRef, allocator: Allocator) {
        class.resolve(self).with_descendants().into_iter().for_each(|class| class.set_allocator(allocator));
    }

    /// Gives a class's plain instances hidden variables, read with `Object::field` or, in Ruby-written
    /// builtins, as `@__name`. Call it before the class has instances.
    pub fn declare_fields(&self, class: impl ClassRef, names: &[impl AsRef<str>]) {
        for class in class.resolve(self).with_descendants() {
            class.set_fields(class.fields.iter().chain(names.iter().map(|name| self.intern(name.as_ref()))).collect());
            class.template.set(None);
        }
    }

    /// Takes back the hidden variables that a new class has inherited.
    pub fn forget_fields(&self, class: Class) {
        class.set_fields(Vec::new());
    }

    /// Makes the instances of a new class start out as those of `model` do.
    pub fn allocate_like(&self, class: Class, model: Class) {
        class.set_allocator(model.allocator());
        class.set_fields(model.fields.to_vec());
    }

    /// `Class#allocate`.
    #[inline]
    pub fn allocate(&mut self, class: Class) -> Result<Value> {
        match class.allocator() {
            Allocator::Plain if class.template.get().is_some() => Ok(self.new_object(class).value()),
            _ if class.is_singleton() => raise!(self, TypeError, "can't create instance of singleton class"),
            _ if class.superclass().is_none() && class != self.core(Core::BasicObject) => {
                raise!(self, TypeError, "can't instantiate uninitialized class")
            }
            Allocator::Plain => Ok(self.new_object(class).value()),
            Allocator::Custom(allocate) => allocate(self, class),
            Allocator::None => raise!(self, TypeError, "allocator undefined for {}", self.class_name(class)),
        }
    }

    /// Whether it or a subclass may have made a plain object, which compiled code then does in line.
    pub fn has_had_instances(&self, class: Class) -> bool {
        class.with_descendants().iter().any(|it| it.template.get().is_some())
    }

    pub fn instance_template(&self, class: Class) -> Template {
        class.template.get().unwrap_or_else(|| self.plan_instances(class))
    }

    /// Sizes a class's cells from the variables that its methods assign.
    #[cold]
    pub(crate) fn plan_instances(&self, class: Class) -> Template {
        let mut assigned = FxHashSet::default();
        let own = class.ancestors.iter().take_while(|&ancestor| ancestor != self.core(Core::Object));
        for method in own.flat_map(|ancestor| ancestor.get().methods.values()) {
            match method.body() {
                MethodBody::Code(code) => assigned.extend(code.body.assigned_ivars.iter().map(|it| it.intern(self))),
                MethodBody::Writer(name) => _ = assigned.insert(name),
                _ => {}
            }
        }
        class.fields.iter().for_each(|field| _ = assigned.remove(&field));
        // A field must never be displaced by the overflow pointer.
        let wanted = class.fields.len() + assigned.len().max(1);
        let capacity = (lazuli_gc::rounded_size(8 + 8 * wanted) / 8 - 1).min(MAX_INLINE);
        let inline_fields = class.fields.len().min(capacity - 1);
        let add = |layout, name| self.shapes.add(layout, name).0;
        let layout = class.fields.iter().take(inline_fields).fold(self.shapes.root(capacity), add);
        let bytes = lazuli_gc::rounded_size(8 + 8 * capacity) as u16;
        let template = Template { layout, bytes, inline_fields: inline_fields as u8 };
        class.template.set(Some(template));
        template
    }

    /// Whether `allocate` on this class makes a plain object, with no check left to make.
    pub fn allocates_plainly(&self, class: Class) -> bool {
        let is_ready = class.superclass().is_some() || class == self.core(Core::BasicObject);
        matches!(class.allocator(), Allocator::Plain)
            && is_ready
            && !class.is_singleton()
            && class.value().kind() == Kind::Class
    }
}
