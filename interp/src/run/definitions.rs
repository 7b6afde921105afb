//! The helpers that define methods, classes and constants.

use super::Origin;
use super::queries::name;
use super::slow::as_namespace;
use crate::bytecode::BodyKind;
use crate::frame::Frame;
use crate::model::class::ClassData;
use crate::model::constant::Reach;
use crate::{Class, Core, Cx, Method, MethodBody, Result, Sym, Value, Visibility, raise};

impl Frame {
    /// The visibility that `def` gives here, and whether it also makes a module function.
    pub fn default_visibility(self) -> (Visibility, bool) {
        let holder = self.visibility_holder();
        let specials =
            self.visibility_scopes().filter_map(Frame::existing_specials).find(|it| it.visibility().is_some());
        let initial = if holder.code().body.kind == BodyKind::File { Visibility::Private } else { Visibility::Public };
        (specials.and_then(|it| it.visibility()).unwrap_or(initial), specials.is_some_and(|it| it.is_module_function()))
    }
}

fn namespace(cx: &mut Cx, origin: &Origin, scope: Value) -> Result<Class> {
    if scope == Value::UNSET { Ok(origin.code.scope().class) } else { as_namespace(cx, scope) }
}

pub fn set_constant(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let owner = namespace(cx, origin, values[0])?;
    cx.set_constant(owner, name(values[1]), values[2]).map(|()| values[2])
}

fn child(value: Value) -> u32 {
    value.as_fixnum().unwrap_or_default() as u32
}

fn add(cx: &mut Cx, origin: &Origin, index: Value, owner: Class, visibility: Visibility) -> Result<Method> {
    let code = origin.code.method(cx, child(index), owner);
    let method = cx.new_method(owner, code.body.name.intern(cx), MethodBody::Code(code), visibility);
    let method = match origin.frame().eval_scope() {
        Some(scope) => cx.copy_method(method, |entry| entry.definee = scope.value()),
        None => method,
    };
    cx.warn_of_redefinition(owner, method.name)?;
    cx.note_block_use(method);
    cx.add_method(method)?;
    Ok(method)
}

pub fn define(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let (owner, (visibility, is_module_function)) = (origin.frame().definee(cx)?, origin.frame().default_visibility());
    let method = add(cx, origin, values[0], owner, visibility)?;
    if is_module_function {
        cx.add_module_function(owner, method)?;
    }
    Ok(method.name.value())
}

pub fn define_on(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let owner = cx.singleton_class(values[1])?;
    Ok(add(cx, origin, values[0], owner, Visibility::Public)?.name.value())
}

fn run_body(cx: &mut Cx, origin: &Origin, index: Value, class: Class) -> Result<Value> {
    let body = origin.code.body.children[child(index) as usize].clone();
    let code = cx.new_code(body, origin.code.scope().nested(cx, class), None, None);
    cx.run_code(code, class.value(), Value::FALSE)
}

/// The class or module that `class` or `module` reopens.
fn existing(cx: &mut Cx, owner: Class, name: Sym, is_scoped: bool, is_module: bool) -> Result<Option<Class>> {
    let Some(found) = cx.find_constant(owner, name, Reach::Own, true)? else { return Ok(None) };
    if found.is_private && is_scoped {
        cx.scoped_constant(owner, name)?;
    }
    if let Some(class) = found.value.downcast::<ClassData>().filter(|class| class.is_module() == is_module) {
        return Ok(Some(class));
    }
    let (text, location) = (cx.text(name), cx.constants_of(found.owner).get(&name).and_then(|it| it.location));
    let note = location
        .as_deref()
        .map_or(String::new(), |(path, line)| format!("\n{path}:{line}: previous definition of {text} was here"));
    raise!(cx, TypeError, "{text} is not a {}{note}", if is_module { "module" } else { "class" })
}

pub fn open_class(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let (owner, name) = (namespace(cx, origin, values[1])?, name(values[2]));
    let superclass = Some(values[3]).filter(|&it| it != Value::UNSET).map(|it| cx.check_inheritable(it)).transpose()?;
    let class = match existing(cx, owner, name, values[1] != Value::UNSET, false)? {
        Some(class) if superclass.is_none() || superclass == class.superclass() => class,
        Some(_) => raise!(cx, TypeError, "superclass mismatch for class {}", cx.text(name)),
        None => {
            let superclass = superclass.unwrap_or(cx.core(Core::Object));
            let class = cx.new_class(Some(superclass));
            cx.store_constant(owner, name, class.value())?;
            cx.constant_added(owner, name)?;
            cx.call(superclass.value(), "inherited", &[class.value()])?;
            class
        }
    };
    run_body(cx, origin, values[0], class)
}

pub fn open_module(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let (owner, name) = (namespace(cx, origin, values[1])?, name(values[2]));
    let module = match existing(cx, owner, name, values[1] != Value::UNSET, true)? {
        Some(module) => module,
        None => {
            let module = cx.new_module(cx.core(Core::Module));
            cx.set_constant(owner, name, module.value())?;
            module
        }
    };
    run_body(cx, origin, values[0], module)
}

pub fn open_singleton(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let class = cx.exposed_singleton_class(values[1])?;
    run_body(cx, origin, values[0], class)
}

pub fn alias(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let class = origin.frame().definee(cx)?;
    cx.alias_method(class, name(values[0]), name(values[1])).map(|()| Value::NIL)
}

pub fn alias_global(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    cx.alias_global(name(values[0]), name(values[1]));
    Ok(Value::NIL)
}

pub fn undefine(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let class = origin.frame().definee(cx)?;
    cx.undefine_method(class, name(values[0])).map(|()| Value::NIL)
}
