//! Data's classes and the making of their frozen instances.

use lazuli_interp::builtin::{Keywords, Placement};
use lazuli_interp::{Args, Array, Block, Class, Cx, Hash, MethodBody, Result, Value, Visibility, methods, raise, sym};

use super::{assign_by_name, lend_primitive, member_names, members, new_class, open_class, shortcut, values};

fn construct(cx: &mut Cx, class: Class, keywords: Hash, block: Option<Block>) -> Result<Value> {
    let object = cx.allocate(class)?;
    cx.send(object, sym::INITIALIZE, Args::with_keywords(&[keywords.value()]), block).map(|_| object)
}

fn by_name(cx: &Cx, class: Class, values: &[Value]) -> Hash {
    let keywords = cx.hash_with_capacity(values.len());
    members(cx, class).iter().zip(values).for_each(|(name, &value)| keywords.append_immediate(cx, name, value));
    keywords
}

#[methods("Data")]
impl Datas {
    #[method(singleton)]
    fn define(cx: &mut Cx, this: Class, given: &[Value], body: Option<Block>) -> Result<Class> {
        let members = member_names(cx, given)?;
        if let Some(name) =
            members.iter().filter_map(Value::as_symbol).find(|&name| cx.symbol_bytes(name).ends_with(b"="))
        {
            raise!(cx, ArgumentError, "invalid data member: {}", cx.text(name));
        }
        let class = new_class(cx, this, members);
        let singleton = cx.lookup_class(class.value());
        lend_primitive(cx, class, singleton, "new_instance", &["new", "[]"], Placement::Singleton(Visibility::Public));
        cx.install_method(cx.new_method(singleton, cx.intern("define"), MethodBody::Undefined, Visibility::Public));
        shortcut::for_data(cx, class, members)?;
        open_class(cx, class, body)
    }

    #[method(singleton, primitive)]
    fn new_instance(cx: &mut Cx, this: Class, args: Args, block: Option<Block>) -> Result<Value> {
        let len = this.fields.len();
        match args.keywords() {
            Some(_) if args.len() > 1 => Err(cx.arity_error(args.len(), 0, Some(0))),
            Some(keywords) => construct(cx, this, keywords, block),
            None if args.len() > len => Err(cx.arity_error(args.len(), 0, Some(len))),
            None => construct(cx, this, by_name(cx, this, &args), block),
        }
    }

    #[method(private)]
    #[method("initialize_members", primitive)]
    fn initialize(cx: &mut Cx, this: Value, args: &[Value]) -> Result<()> {
        cx.check_mutable(this)?;
        let given = match args {
            [] => cx.hash(),
            [only] if let Some(given) = only.as_hash() => given,
            _ => return Err(cx.arity_error(args.len(), 0, Some(0))),
        };
        let members = members(cx, cx.class_of(this));
        let (missing, unknown) = assign_by_name(cx, this, given)?;
        if !missing.is_empty() && (unknown.is_empty() || given.len() < members.len()) {
            return Err(cx.keyword_error("missing", missing));
        }
        cx.freeze(this);
        if unknown.is_empty() { Ok(()) } else { Err(cx.keyword_error("unknown", unknown)) }
    }

    #[method(pure, intrinsic = MemberValues)]
    fn deconstruct(cx: &Cx, this: Value) -> Array {
        values(cx, this)
    }

    #[method]
    fn with(cx: &mut Cx, this: Value, keywords: Keywords) -> Result<Value> {
        let Some(changes) = keywords.0 else { return Ok(this) };
        let class = cx.class_of(this);
        let all = by_name(cx, class, values(cx, this).as_slice(cx));
        for (key, value) in changes.iter() {
            let name = if key.as_str().is_some() { Some(cx.to_sym(key)?.value()) } else { None };
            all.insert(cx, name.filter(|&name| all.get_immediate(cx, name).is_some()).unwrap_or(key), value)?;
        }
        construct(cx, class, all, None)
    }
}
