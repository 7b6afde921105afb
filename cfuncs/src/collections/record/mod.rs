//! Struct and Data. Their instances are plain objects with a hidden field for each member, so that the
//! accessors are ordinary attributes.

mod data;
mod shortcut;
mod structs;

use lazuli_interp::builtin::Placement;
use lazuli_interp::model::members::List;
use lazuli_interp::{Array, Class, Core, Cx, MethodBody, Result, Str, Sym, Value, Visibility, methods, raise, sym};

use super::contents::{Listing, digest, guard_unless, hash_contents, is_leaf};
use crate::base::guard_recursion;

pub fn define(cx: &Cx) {
    for class in [Core::Struct, Core::Data].map(|class| cx.core(class)) {
        Records::METHODS.iter().for_each(|it| cx.place_builtin(class, it.names, it.placement, MethodBody::Builtin(it)));
    }
    cx.define_builtins(structs::Structs::METHODS);
    cx.define_builtins(data::Datas::METHODS);
    let data = cx.core(Core::Data);
    lend_primitive(cx, data, cx.core(Core::Class), "new", &["construct"], Placement::SingletonPrimitive);
    let singleton = cx.lookup_class(data.value());
    cx.install_method(cx.new_method(singleton, sym::NEW, MethodBody::Undefined, Visibility::Public));
}

/// Gives `class` the builtin `name` of `source`, under other names.
fn lend_primitive(cx: &Cx, class: Class, source: Class, name: &str, names: &[&str], placement: Placement) {
    if let Some(method) = cx.find_original(source, cx.intern(name)) {
        cx.place_builtin(class, names, placement, method.body());
    }
}

/// A hidden variable of the class that `Struct.new` or `Data.define` made, seen from any subclass.
fn setting(cx: &Cx, class: Class, name: &str) -> Option<Value> {
    let name = cx.intern(name);
    std::iter::successors(Some(class), |class| class.superclass()).find_map(|class| cx.ivar(class.value(), name))
}

fn members(cx: &Cx, class: Class) -> Array {
    cx.members_of(class).unwrap_or_else(|| cx.array(&[]))
}

fn member_names(cx: &mut Cx, given: &[Value]) -> Result<Array> {
    let (names, seen) = (cx.array(&[]), cx.hash());
    for &name in given {
        let name = cx.to_sym(name)?;
        if seen.get_immediate(cx, name.value()).is_some() {
            raise!(cx, ArgumentError, "duplicate member: {}", cx.text(name));
        }
        seen.append_immediate(cx, name.value(), Value::TRUE);
        names.push(cx, name.value());
    }
    Ok(names)
}

/// A subclass of `parent` with a field and a reader for each member.
fn new_class(cx: &Cx, parent: Class, names: Array) -> Class {
    let class = cx.new_class(Some(parent));
    cx.forget_fields(class);
    let fields: Vec<_> = (0..names.len()).map(|index| ["m", itoa::Buffer::new().format(index)].concat()).collect();
    cx.declare_fields(class, &fields);
    cx.init_ivar(class.value(), cx.intern("members"), names.value());
    for (name, field) in names.iter().filter_map(Value::as_symbol).zip(class.fields.iter()) {
        cx.install_method(cx.new_method(class, name, MethodBody::Reader(field), Visibility::Public));
    }
    let singleton = cx.lookup_class(parent.value());
    lend_primitive(cx, class, singleton, "member_names", &["members"], Placement::Singleton(Visibility::Public));
    class
}

/// Tells the superclass of a new class, and runs its body.
fn open_class(cx: &mut Cx, class: Class, body: Option<lazuli_interp::Block>) -> Result<Class> {
    if let Some(parent) = class.superclass() {
        cx.call(parent.value(), "inherited", &[class.value()])?;
    }
    if let Some((body, module_eval)) = body.zip(cx.find_original(cx.core(Core::Module), cx.intern("module_eval"))) {
        cx.invoke(module_eval, class.value(), lazuli_interp::Args::new(&[]), Some(body))?;
    }
    Ok(class)
}

fn fields(cx: &Cx, record: Value) -> &List<Sym> {
    &cx.class_of(record).get().fields
}

fn values(cx: &Cx, record: Value) -> Array {
    cx.array_from(fields(cx, record).iter().map(|field| cx.ivar(record, field).unwrap_or_default()))
}

/// A key as Data takes it: a Symbol, or a String through `to_str`. Struct takes an index too.
fn member_key(cx: &mut Cx, record: Value, key: Value) -> Result<Value> {
    if key.as_symbol().is_some() || !cx.is_a(record, Core::Data) {
        return Ok(key);
    }
    match cx.try_to_str(key)? {
        Some(text) => Ok(text.value()),
        None => raise!(cx, TypeError, "{} is not a symbol nor a string", cx.inspect(key)?.lossy()),
    }
}

/// The position of a member that is given by its name or its index.
fn position(cx: &mut Cx, record: Value, key: Value) -> Result<Option<usize>> {
    if key.as_symbol().is_some() || key.as_str().is_some() {
        let name = cx.to_sym(key)?.value();
        return Ok(members(cx, cx.class_of(record)).iter().position(|member| member == name));
    }
    let len = fields(cx, record).len();
    Ok(super::array::from_start(cx.to_i64(key)?, len).filter(|&index| index < len))
}

/// Sets the members that a Hash names. Gives the members that it leaves out, and its keys that name none.
fn assign_by_name(cx: &mut Cx, record: Value, given: lazuli_interp::Hash) -> Result<(Array, Array)> {
    let (unnamed, unknown) = (cx.array(members(cx, cx.class_of(record)).as_slice(cx)), cx.array(&[]));
    for (key, value) in given.iter() {
        let key = member_key(cx, record, key)?;
        match position(cx, record, key)?.and_then(|index| Some((index, fields(cx, record).get(index)?))) {
            Some((index, field)) => {
                cx.set_ivar(record, field, value)?;
                unnamed.set(cx, index, Value::NIL);
            }
            None => unknown.push(cx, key),
        }
    }
    Ok((cx.array_from(unnamed.iter().filter_map(Value::non_nil)), unknown))
}

fn is_same(
    cx: &mut Cx,
    name: Sym,
    (this, other): (Value, Value),
    matches: fn(&mut Cx, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if this == other || cx.class_of(this) != cx.class_of(other) {
        return Ok(this == other);
    }
    let (left, right) = (values(cx, this), values(cx, other));
    guard_unless(cx, left.iter().all(is_leaf), (name, this, other), |cx, is_recursive| {
        for (left, right) in left.iter().zip(right.iter()).take_while(|_| !is_recursive) {
            if !matches(cx, left, right)? {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

fn list_members(cx: &mut Cx, record: Value, listing: &mut Listing, mut separator: &str) -> Result<()> {
    for (member, value) in members(cx, cx.class_of(record)).iter().zip(values(cx, record).iter()) {
        listing.mark(cx, std::mem::replace(&mut separator, ", "));
        let name = cx.to_s(member)?;
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        if name.as_bytes(cx).iter().all(is_word)
            && name.as_bytes(cx).first().is_some_and(|first| !first.is_ascii_digit())
        {
            listing.add(cx, name)?;
        } else {
            listing.show(cx, member)?;
        }
        listing.mark(cx, "=");
        listing.show(cx, value)?;
    }
    Ok(())
}

/// Both Struct and Data get this table.
#[methods("Struct")]
impl Records {
    #[method(singleton, primitive)]
    fn member_names(cx: &Cx, this: Class) -> Array {
        cx.array(members(cx, this).as_slice(cx))
    }

    #[method(singleton, primitive)]
    fn before_include(cx: &mut Cx, this: Class, modules: Array) {
        shortcut::withdraw(cx, this, modules.as_slice(cx));
    }

    #[method]
    fn members(cx: &Cx, this: Value) -> Array {
        Self::member_names(cx, cx.class_of(this))
    }

    #[method(primitive, pure)]
    fn member_values(cx: &Cx, this: Value) -> Array {
        values(cx, this)
    }

    #[method(intrinsic = MembersByKey)]
    fn deconstruct_keys(cx: &mut Cx, this: Value, keys: Value) -> Result<lazuli_interp::Hash> {
        let (found, values) = (cx.hash(), values(cx, this));
        let keys = match keys.as_array() {
            Some(keys) => keys,
            None if keys.is_nil() => members(cx, cx.class_of(this)),
            None => raise!(cx, TypeError, "wrong argument type {} (expected Array or nil)", cx.type_name(keys)),
        };
        for key in keys.iter().take_while(|_| keys.len() <= values.len()) {
            let key = member_key(cx, this, key)?;
            let Some(index) = position(cx, this, key)? else { break };
            found.insert(cx, key, values.at(index as i64))?;
        }
        Ok(found)
    }

    #[method("==")]
    fn equals(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        is_same(cx, sym::EQUAL, (this, other), Cx::is_equal)
    }

    #[method("eql?")]
    fn is_eql(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        is_same(cx, sym::EQL, (this, other), Cx::is_eql)
    }

    #[method]
    fn hash(cx: &mut Cx, this: Value) -> Result<i64> {
        let (values, class) = (values(cx, this), cx.class_of(this));
        hash_contents(cx, this, values.iter().all(is_leaf), |cx| digest(cx, class.value().bits(), values.iter()))
    }

    #[method("inspect", "to_s")]
    fn inspect(cx: &mut Cx, this: Value) -> Result<Str> {
        guard_recursion(cx, sym::INSPECT, this, Value::NIL, |cx, is_recursive| {
            let mut listing = Listing::new(cx, if cx.is_a(this, Core::Data) { "#<data " } else { "#<struct " });
            let name = cx.type_name(this);
            let is_named = is_recursive || !name.starts_with('#');
            if is_named {
                listing.add(cx, cx.string(name))?;
            }
            if !is_recursive {
                list_members(cx, this, &mut listing, if is_named { " " } else { "" })?;
            }
            Ok(listing.close(cx, if is_recursive { ":...>" } else { ">" }))
        })
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Value, source: Value) -> Result<Value> {
        if cx.class_of(this) != cx.class_of(source) {
            raise!(cx, TypeError, "initialize_copy should take same class object");
        }
        for (field, value) in
            fields(cx, this).to_vec().into_iter().zip(values(cx, source).iter()).take_while(|_| this != source)
        {
            cx.set_ivar(this, field, value)?;
        }
        Ok(if cx.is_a(this, Core::Data) { this.freeze() } else { this })
    }
}
