//! Constants, reached by name or by path.

use lazuli_interp::model::constant::{Constant, Found, Reach};
use lazuli_interp::{Class, Core, Cx, Result, Sym, Value, methods, raise};
use rustc_hash::FxHashSet;

use super::names;

/// A constant's path, taken apart.
struct Path {
    start: Class,
    steps: lazuli_interp::Array,
    inherits: bool,
}

impl Path {
    fn parse(cx: &mut Cx, class: Class, given: Value, inherits: Option<bool>) -> Result<Path> {
        let inherits = inherits.unwrap_or(true);
        if given.as_symbol().is_some() {
            let name = names::constant(cx, class.value(), given)?;
            return Ok(Path { start: class, steps: cx.array(&[name.value()]), inherits });
        }
        let text = cx.to_str(given)?;
        let (start, mut rest) = text
            .as_bytes(cx)
            .strip_prefix(b"::")
            .map_or((class, text.as_bytes(cx)), |rest| (cx.core(Core::Object), rest));
        let steps = cx.array(&[]);
        loop {
            let end = rest.windows(2).position(|pair| pair == b"::").unwrap_or(rest.len());
            if !names::is_constant(&rest[..end], text.encoding()) {
                let whole = cx.intern_in(text.as_bytes(cx), text.encoding());
                let message = format!("wrong constant name {}", text.lossy());
                return Err(cx.name_error(Core::NameError, message, whole, class.value()));
            }
            steps.push(cx, cx.intern_in(&rest[..end], text.encoding()).value());
            let Some(further) = rest.get(end + 2..) else { return Ok(Path { start, steps, inherits }) };
            rest = further;
        }
    }

    fn names(&self) -> impl Iterator<Item = Sym> {
        self.steps.iter().filter_map(Value::as_symbol)
    }

    fn reach(&self, step: usize) -> Reach {
        match (self.inherits, step) {
            (false, _) => Reach::Own,
            (true, 0) => Reach::Inherited,
            (true, _) => Reach::Scoped,
        }
    }

    /// The last constant and its name, found with no `const_missing`, and not loaded if it is an autoload.
    fn find(&self, cx: &mut Cx) -> Result<Option<(Found, Sym)>> {
        let mut class = self.start;
        for (step, name) in self.names().enumerate() {
            let is_last = step + 1 == self.steps.len();
            let Some(found) = cx.find_constant(class, name, self.reach(step), !is_last)? else { break };
            if is_last {
                return Ok(Some((found, name)));
            }
            class = namespace(cx, found.value)?;
        }
        Ok(None)
    }
}

fn namespace(cx: &mut Cx, value: Value) -> Result<Class> {
    match value.downcast() {
        Some(class) => Ok(class),
        None => raise!(cx, TypeError, "{} does not refer to class/module", cx.inspect(value)?.lossy()),
    }
}

fn public_names(cx: &Cx, holders: impl Iterator<Item = Class>) -> Vec<Sym> {
    let mut seen = FxHashSet::default();
    let nearest = holders.flat_map(|it| cx.constants_of(it).iter()).filter(|(name, _)| seen.insert(*name));
    nearest.filter(|(_, constant)| !constant.is_private).map(|(name, _)| name).collect()
}

fn not_defined(cx: &mut Cx, class: Class, name: Sym) -> lazuli_interp::Thrown {
    let message = format!("constant {}::{} not defined", cx.class_name(class), cx.text(name));
    cx.name_error(Core::NameError, message, name, class.value())
}

fn change_each(
    cx: &mut Cx,
    class: Class,
    names: &[Value],
    verb: &str,
    change: impl Fn(&mut Constant),
) -> Result<Class> {
    cx.check_modifiable(class)?;
    if names.is_empty() {
        cx.warn_if_verbose(&format!("{verb} with no argument is just ignored"))?;
    }
    for &name in names {
        let name = cx.to_sym(name)?;
        let mut constant = cx.constants_of(class).get(&name).ok_or_else(|| not_defined(cx, class, name))?;
        change(&mut constant);
        cx.put_constant(class, name, constant);
    }
    Ok(class)
}

#[methods("Module")]
impl Constants {
    #[method(pure)]
    fn constants(cx: &Cx, this: Class, inherits: Option<bool>) -> Vec<Sym> {
        let object = cx.core(Core::Object);
        let ancestors = this.ancestors.iter().take_while(|&it| it != object || this == object);
        public_names(cx, std::iter::once(this).chain(ancestors.filter(|_| inherits.unwrap_or(true))))
    }

    /// On Module itself, with no argument: what the caller can see.
    #[method("constants", singleton, scope)]
    fn visible_constants(cx: &Cx, this: Class, inherits: Option<bool>) -> Vec<Sym> {
        match cx.caller_code().filter(|_| inherits.is_none() && this == cx.core(Core::Module)) {
            Some(code) => {
                let (class, object) = (code.scope().class, cx.core(Core::Object));
                public_names(cx, code.scope().nesting().chain(class.ancestors.iter()).chain(object.ancestors.iter()))
            }
            None => Constants::constants(cx, this, inherits),
        }
    }

    #[method]
    fn const_get(cx: &mut Cx, this: Class, path: Value, inherits: Option<bool>) -> Result<Value> {
        let path = Path::parse(cx, this, path, inherits)?;
        let mut value = path.start.value();
        for (step, name) in path.names().enumerate() {
            let class = namespace(cx, value)?;
            let found = cx.find_constant(class, name, path.reach(step), true)?;
            value = cx.constant_or_missing(found, class, name)?;
        }
        Ok(value)
    }

    #[method]
    fn const_set(cx: &mut Cx, this: Class, name: Value, value: Value) -> Result<Value> {
        let name = names::constant(cx, this.value(), name)?;
        cx.set_constant(this, name, value).map(|()| value)
    }

    #[method("const_defined?")]
    fn has_constant(cx: &mut Cx, this: Class, path: Value, inherits: Option<bool>) -> Result<bool> {
        Ok(Path::parse(cx, this, path, inherits)?.find(cx)?.is_some())
    }

    #[method(hidden)]
    fn const_missing(cx: &mut Cx, this: Class, name: Sym) -> Result<Value> {
        Err(cx.uninitialized_constant(this, name))
    }

    #[method(private)]
    fn remove_const(cx: &mut Cx, this: Class, name: Sym) -> Result<Value> {
        if !names::names_constant(cx, name) {
            let message = format!("'{}' is not allowed as a constant name", cx.text(name));
            return Err(cx.name_error(Core::NameError, message, name, this.value()));
        }
        cx.check_mutable(this.value())?;
        cx.keep_core_constant(this, name);
        let Some(Constant { value, is_deprecated, .. }) = cx.take_constant(this, name) else {
            if cx.find_constant(this, name, Reach::Scoped, false)?.is_none() {
                return Err(not_defined(cx, this, name));
            }
            let message = format!("cannot remove {}::{}", cx.class_name(this), cx.text(name));
            return Err(cx.name_error(Core::NameError, message, name, this.value()));
        };
        cx.constant_or_missing(
            Some(Found { owner: this, value, is_private: false, is_deprecated, is_loading: false }),
            this,
            name,
        )?;
        Ok(if value == Value::UNSET { Value::NIL } else { value })
    }

    #[method]
    fn private_constant(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Class> {
        change_each(cx, this, names, "private_constant", |constant| constant.is_private = true)
    }

    #[method]
    fn public_constant(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Class> {
        change_each(cx, this, names, "public_constant", |constant| constant.is_private = false)
    }

    #[method]
    fn deprecate_constant(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Class> {
        change_each(cx, this, names, "deprecate_constant", |constant| constant.is_deprecated = true)
    }
}

/// The module that has the constant at `path`, and its name there.
pub fn owner_of_constant(
    cx: &mut Cx,
    this: Class,
    path: Value,
    inherits: Option<bool>,
) -> Result<Option<(Class, Sym)>> {
    let path = Path::parse(cx, this, path, inherits)?;
    // An autoload that this thread is running is hidden from searches, but has a location.
    let own =
        path.names().next().filter(|name| path.steps.len() == 1 && cx.constants_of(path.start).contains_key(name));
    let found = path.find(cx)?.map(|(found, name)| (found.owner, name));
    Ok(own.map(|name| (path.start, name)).or(found))
}
