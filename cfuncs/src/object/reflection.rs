//! Lists of methods, and questions about single ones.

use lazuli_interp::{Class, Cx, MethodBody, Sym, Value, Visibility, methods};
use rustc_hash::FxHashSet;

const CALLABLE: &[Visibility] = &[Visibility::Public, Visibility::Protected];

/// The names in `holders` whose first entry has one of the `wanted` visibilities.
fn names_in(cx: &Cx, holders: &[Class], wanted: &[Visibility]) -> Vec<Sym> {
    let most = holders.iter().map(|&it| cx.methods_of(it).len()).sum();
    let mut seen = FxHashSet::with_capacity_and_hasher(most, Default::default());
    let nearest = holders.iter().flat_map(|it| cx.methods_of(*it).values()).filter(|method| seen.insert(method.name));
    let listed = nearest.filter(|it| wanted.contains(&it.visibility) && !matches!(it.body(), MethodBody::Undefined));
    let mut names = Vec::with_capacity(most);
    names.extend(listed.map(|method| method.name));
    names
}

fn instance_methods(cx: &Cx, class: Class, inherits: Option<bool>, wanted: &[Visibility]) -> Vec<Sym> {
    if inherits == Some(false) {
        return names_in(cx, &[class], wanted);
    }
    let refined: Option<Class> = class.attached().downcast().filter(|_| class.is_module());
    names_in(cx, &[class.ancestors.to_vec(), refined.map_or(Vec::new(), |it| it.ancestors.to_vec())].concat(), wanted)
}

/// Without `inherits`, the list ends with the object's class.
fn methods_of(cx: &Cx, object: Value, inherits: Option<bool>, wanted: &[Visibility]) -> Vec<Sym> {
    let (ancestors, real) = (cx.lookup_class(object).ancestors.to_vec(), cx.class_of(object));
    let last = ancestors.iter().position(|&it| it == real).filter(|_| inherits == Some(false));
    names_in(cx, &ancestors[..last.map_or(ancestors.len(), |at| at + 1)], wanted)
}

/// An object's singleton classes, with the modules that are mixed into them.
pub(super) fn singleton_ancestors(cx: &Cx, object: Value) -> Vec<Class> {
    let ancestors = &cx.lookup_class(object).ancestors;
    ancestors.iter().take(ancestors.len() - cx.class_of(object).ancestors.len()).collect()
}

fn visibility_of(cx: &Cx, class: Class, name: Sym, inherits: Option<bool>) -> Option<Visibility> {
    let own = || cx.methods_of(class).get(&name).filter(|it| !matches!(it.body(), MethodBody::Undefined));
    if inherits.unwrap_or(true) { cx.find_method(class, name) } else { own() }.map(|method| method.visibility)
}

#[methods("Module")]
impl ModuleLists {
    #[method(pure)]
    fn instance_methods(cx: &Cx, this: Class, inherits: Option<bool>) -> Vec<Sym> {
        instance_methods(cx, this, inherits, CALLABLE)
    }

    #[method(pure)]
    fn public_instance_methods(cx: &Cx, this: Class, inherits: Option<bool>) -> Vec<Sym> {
        instance_methods(cx, this, inherits, &[Visibility::Public])
    }

    #[method(pure)]
    fn protected_instance_methods(cx: &Cx, this: Class, inherits: Option<bool>) -> Vec<Sym> {
        instance_methods(cx, this, inherits, &[Visibility::Protected])
    }

    #[method(pure)]
    fn private_instance_methods(cx: &Cx, this: Class, inherits: Option<bool>) -> Vec<Sym> {
        instance_methods(cx, this, inherits, &[Visibility::Private])
    }

    #[method(pure)]
    fn undefined_instance_methods(cx: &Cx, this: Class) -> Vec<Sym> {
        cx.methods_of(this).values().filter(|it| matches!(it.body(), MethodBody::Undefined)).map(|it| it.name).collect()
    }

    #[method("method_defined?")]
    fn has_method(cx: &Cx, this: Class, name: Sym, inherits: Option<bool>) -> bool {
        visibility_of(cx, this, name, inherits).is_some_and(|it| CALLABLE.contains(&it))
    }

    #[method("public_method_defined?")]
    fn has_public_method(cx: &Cx, this: Class, name: Sym, inherits: Option<bool>) -> bool {
        visibility_of(cx, this, name, inherits) == Some(Visibility::Public)
    }

    #[method("protected_method_defined?")]
    fn has_protected_method(cx: &Cx, this: Class, name: Sym, inherits: Option<bool>) -> bool {
        visibility_of(cx, this, name, inherits) == Some(Visibility::Protected)
    }

    #[method("private_method_defined?")]
    fn has_private_method(cx: &Cx, this: Class, name: Sym, inherits: Option<bool>) -> bool {
        visibility_of(cx, this, name, inherits) == Some(Visibility::Private)
    }
}

#[methods("Kernel")]
impl ObjectLists {
    #[method(pure)]
    fn methods(cx: &Cx, this: Value, inherits: Option<bool>) -> Vec<Sym> {
        match inherits {
            Some(false) => ObjectLists::singleton_methods(cx, this, inherits),
            _ => methods_of(cx, this, None, CALLABLE),
        }
    }

    #[method(pure)]
    fn public_methods(cx: &Cx, this: Value, inherits: Option<bool>) -> Vec<Sym> {
        methods_of(cx, this, inherits, &[Visibility::Public])
    }

    #[method(pure)]
    fn protected_methods(cx: &Cx, this: Value, inherits: Option<bool>) -> Vec<Sym> {
        methods_of(cx, this, inherits, &[Visibility::Protected])
    }

    #[method(pure)]
    fn private_methods(cx: &Cx, this: Value, inherits: Option<bool>) -> Vec<Sym> {
        methods_of(cx, this, inherits, &[Visibility::Private])
    }

    #[method(pure)]
    fn singleton_methods(cx: &Cx, this: Value, inherits: Option<bool>) -> Vec<Sym> {
        match inherits {
            Some(false) => names_in(cx, cx.existing_singleton(this).as_slice(), CALLABLE),
            _ => names_in(cx, &singleton_ancestors(cx, this), CALLABLE),
        }
    }
}
