//! Struct's classes, and access to members by name or index.

use lazuli_interp::builtin::{Keywords, Placement};
use lazuli_interp::{Args, Array, Block, Class, Core, Cx, MethodBody, Result, Sym, Value, Visibility, methods, raise};

use super::{
    assign_by_name, fields, lend_primitive, member_names, new_class, open_class, position, setting, shortcut, values,
};
use crate::collections::contents::dig_further;

fn field_for(cx: &mut Cx, record: Value, key: Value) -> Result<Sym> {
    let is_name = key.as_symbol().is_some() || key.as_str().is_some();
    let key = if is_name { key } else { cx.to_i64(key).map(|index| cx.integer(index))? };
    if let Some(field) = position(cx, record, key)?.and_then(|index| fields(cx, record).get(index)) {
        return Ok(field);
    }
    if is_name {
        let name = cx.to_sym(key)?;
        return Err(cx.name_error(Core::NameError, format!("no member '{}' in struct", cx.text(name)), name, record));
    }
    let (index, len) = (cx.to_i64(key)?, fields(cx, record).len());
    raise!(cx, IndexError, "offset {index} too {} for struct(size:{len})", if index < 0 { "small" } else { "large" })
}

fn name_class(cx: &mut Cx, parent: Class, name: Sym, class: Class) -> Result<()> {
    let text = cx.text(name);
    if !text.starts_with(char::is_uppercase) || !text.chars().all(|it| it.is_alphanumeric() || it == '_') {
        return Err(cx.name_error(
            Core::NameError,
            format!("identifier {text} needs to be constant"),
            name,
            parent.value(),
        ));
    }
    if cx.constants_of(parent).contains_key(&name) {
        cx.warn(&format!("redefining constant {}::{text}", cx.class_name(parent)))?;
        cx.call_original(parent.value(), "remove_const", &[name.value()])?;
    }
    cx.set_constant(parent, name, class.value())
}

#[methods("Struct")]
impl Structs {
    #[method(singleton)]
    fn new(cx: &mut Cx, this: Class, given: &[Value], keywords: Keywords, body: Option<Block>) -> Result<Class> {
        let [keyword_init] = keywords.only(cx, ["keyword_init"])?;
        let keyword_init = keyword_init.and_then(Value::non_nil).map(Value::is_truthy);
        let (name, given) = match given.split_first() {
            Some((&first, rest)) if first.as_symbol().is_none() => (first.non_nil(), rest),
            _ => (None, given),
        };
        let name = name.map(|name| cx.to_str(name).and_then(|name| cx.to_sym(name.value()))).transpose()?;
        let members = member_names(cx, given)?;
        let class = new_class(cx, this, members);
        cx.init_ivar(class.value(), cx.intern("keyword_init"), keyword_init.map_or(Value::NIL, Value::bool));
        for (member, field) in members.iter().filter_map(Value::as_symbol).zip(class.fields.iter()) {
            let writer = cx.intern_in(&[cx.symbol_bytes(member), b"="].concat(), cx.symbol_encoding(member));
            cx.install_method(cx.new_method(class, writer, MethodBody::Writer(field), Visibility::Public));
        }
        let (public, singleton) = (Placement::Singleton(Visibility::Public), cx.lookup_class(this.value()));
        lend_primitive(cx, class, cx.core(Core::Class), "new", &["new", "[]"], public);
        lend_primitive(cx, class, singleton, "keyword_setting", &["keyword_init?"], public);
        lend_primitive(cx, class, singleton, "describe_class", &["inspect"], public);
        shortcut::for_struct(cx, class, members, keyword_init == Some(true))?;
        name.map_or(Ok(()), |name| name_class(cx, this, name, class))?;
        open_class(cx, class, body)
    }

    #[method(singleton, primitive)]
    fn keyword_setting(cx: &Cx, this: Class) -> Option<Value> {
        setting(cx, this, "keyword_init")
    }

    #[method(singleton, primitive)]
    fn describe_class(cx: &Cx, this: Class) -> String {
        let takes_keywords = Self::keyword_setting(cx, this) == Some(Value::TRUE);
        cx.class_name(this) + if takes_keywords { "(keyword_init: true)" } else { "" }
    }

    #[method(private)]
    #[method("initialize_members", primitive)]
    fn initialize(cx: &mut Cx, this: Value, args: Args) -> Result<()> {
        cx.check_mutable(this)?;
        let by_name = match (Self::keyword_setting(cx, cx.class_of(this)), args.values()) {
            (Some(Value::TRUE), [only]) if only.as_hash().is_some() => only.as_hash(),
            (Some(Value::TRUE), [_, ..]) => return Err(cx.arity_error(args.len(), 0, Some(0))),
            (Some(Value::NIL), [_]) => args.keywords(),
            _ => None,
        };
        let by_position = if by_name.is_some() { &[] } else { args.values() };
        if by_position.len() > fields(cx, this).len() {
            raise!(cx, ArgumentError, "struct size differs");
        }
        for (index, field) in fields(cx, this).iter().enumerate() {
            cx.init_ivar(this, field, by_position.get(index).copied().unwrap_or_default());
        }
        let Some(given) = by_name else { return Ok(()) };
        let (_, unknown) = assign_by_name(cx, this, given)?;
        if !unknown.is_empty() {
            let listed = cx.call_original(unknown.value(), "join", &[cx.string(", ").value()])?;
            raise!(cx, ArgumentError, "unknown keywords: {}", cx.to_s(listed)?.lossy());
        }
        Ok(())
    }

    #[method("[]", intrinsic = MemberAt)]
    #[method("member_at", primitive)]
    fn at(cx: &mut Cx, this: Value, key: Value) -> Result<Option<Value>> {
        field_for(cx, this, key).map(|field| cx.ivar(this, field))
    }

    #[method("[]=")]
    fn store(cx: &mut Cx, this: Value, key: Value, value: Value) -> Result<Value> {
        let field = field_for(cx, this, key)?;
        cx.set_ivar(this, field, value).map(|()| value)
    }

    #[method]
    fn dig(cx: &mut Cx, this: Value, key: Value, keys: &[Value]) -> Result<Value> {
        let found = position(cx, this, key)?.and_then(|index| values(cx, this).get(index));
        dig_further(cx, found.unwrap_or_default(), keys)
    }

    #[method("size", "length", pure)]
    fn size(cx: &Cx, this: Value) -> usize {
        fields(cx, this).len()
    }

    #[method("to_a", "values", "deconstruct", pure, intrinsic = MemberValues)]
    fn to_a(cx: &Cx, this: Value) -> Array {
        values(cx, this)
    }
}
