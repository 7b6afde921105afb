//! Putting objects together for `Marshal.load`.

use lazuli_interp::error::field;
use lazuli_interp::model::class::ClassData;
use lazuli_interp::model::constant::Reach;
use lazuli_interp::{Args, Array, Class, Core, Cx, Encoding, Hash, Kind, Result, Str, Sym, Value, raise, sym};

use super::reader::Reader;
use super::{EXCEPTION_DETAILS, is_record, is_set, tag, wraps_resource};

/// A class that Lazuli 0.1 dumped as a plain object has this method, which takes its state from the variables.
const UPGRADE: &str = "upgrade_from_variables";

/// What the tags before an item have said about it.
#[derive(Clone, Copy, Default)]
struct Wrapping {
    has_variables: bool,
    class: Option<Class>,
    compares_by_identity: bool,
    modules: Option<Array>,
}

/// The class or module at a path from Object.
pub fn find_module(cx: &mut Cx, path: Str) -> Result<Class> {
    let (mut owner, mut start, bytes) = (cx.core(Core::Object), 0, path.snapshot(cx));
    for end in memchr::memmem::find_iter(&bytes, b"::").chain([bytes.len()]) {
        let name = cx.intern_in(&bytes[start..end], path.encoding());
        let Some(found) = cx.find_constant(owner, name, Reach::Own, true)? else {
            let walked = String::from_utf8_lossy(&bytes[..bytes.len().min(end + 2)]);
            raise!(cx, ArgumentError, "undefined class/module {walked}");
        };
        let Some(inner) = found.value.downcast::<ClassData>() else {
            raise!(cx, TypeError, "{} does not refer to class/module", path.lossy());
        };
        (owner, start) = (inner, end + 2);
    }
    Ok(owner)
}

/// `tag` says whether it must be a class or a module.
fn find_kind(cx: &mut Cx, path: Str, tag: u8) -> Result<Class> {
    match (tag, find_module(cx, path)?) {
        (tag::CLASS, found) if found.is_module() => {
            raise!(cx, ArgumentError, "{} does not refer to class", path.lossy())
        }
        (tag::MODULE, found) if !found.is_module() => {
            raise!(cx, ArgumentError, "{} does not refer to module", path.lossy())
        }
        (_, found) => Ok(found),
    }
}

/// Sets a variable. The data cannot reach hidden ones, on which builtins rely.
fn set_variable(cx: &mut Cx, target: Value, name: Sym, value: Value) -> Result<()> {
    match (cx.symbol_bytes(name), target.as_hash()) {
        ([b'@', ..], _) => cx.init_ivar(target, name, value),
        (b"K", Some(hash)) => hash.set_ruby2_keywords(value.is_truthy()),
        (b"K", None) => {
            raise!(cx, ArgumentError, "ruby2_keywords flag is given but {} is not a Hash", cx.to_s(target)?.lossy())
        }
        (b"E" | b"encoding", _) => raise!(cx, ArgumentError, "{} is not enc_capable", cx.to_s(target)?.lossy()),
        _ => {}
    }
    Ok(())
}

/// Gives an exception, a Range or a Set the state that was dumped as variables.
fn restore_state(cx: &mut Cx, target: Value, state: Hash) -> Result<()> {
    let get = |cx: &Cx, name| state.get_immediate(cx, cx.intern(name).value());
    if cx.is_a(target, Core::Range) {
        let parts = ["begin", "end", "excl"].map(|name| get(cx, name).unwrap_or_default());
        if !parts.iter().all(|part| part.is_nil()) {
            cx.call_original(target, sym::INITIALIZE, &parts)?;
        }
    } else if let Some(exception) = target.as_object().filter(|_| cx.is_a(target, Core::Exception)) {
        exception.set_field(field::MESSAGE, get(cx, "mesg").unwrap_or_default());
        exception.set_field(field::BACKTRACE, get(cx, "bt").unwrap_or_default());
        let is_usable = |name, detail| name != "cause" || cx.is_a(detail, Core::Exception);
        for name in EXCEPTION_DETAILS {
            get(cx, name).filter(|&it| is_usable(name, it)).inspect(|&it| cx.init_ivar(target, cx.intern(name), it));
        }
    } else if let Some(table) = get(cx, "@hash").and_then(Value::as_hash) {
        if table.compares_by_identity() {
            cx.call_original(target, "compare_by_identity", &[])?;
        }
        cx.call_original(target, "restore", &[cx.array_from(table.iter().map(|(element, _)| element)).value()])?;
    }
    Ok(())
}

impl Reader<'_> {
    pub fn value(&mut self) -> Result<Value> {
        self.cx.check_stack()?;
        let mut wrapping = Wrapping::default();
        loop {
            match self.byte()? {
                tag::WITH_VARIABLES => wrapping.has_variables = true,
                tag::EXTENDED => {
                    let module = self.named(tag::MODULE)?;
                    wrapping.modules.get_or_insert_with(|| self.cx.array(&[])).unshift(self.cx, module.value());
                }
                tag::SUBCLASS => match self.named(tag::CLASS)? {
                    class if class == self.cx.core(Core::Hash) => wrapping.compares_by_identity = true,
                    class => wrapping.class = Some(class),
                },
                tag => return self.item(tag, wrapping),
            }
        }
    }

    fn item(&mut self, tag: u8, wrapping: Wrapping) -> Result<Value> {
        if wrapping.class.is_some()
            && ![tag::STRING, tag::REGEXP, tag::ARRAY, tag::HASH, tag::HASH_WITH_DEFAULT].contains(&tag)
        {
            raise!(self.cx, ArgumentError, "dump format error (user class)");
        }
        let immediate = match tag {
            tag::NIL => Value::NIL,
            tag::TRUE => Value::TRUE,
            tag::FALSE => Value::FALSE,
            tag::FIXNUM => Value::fixnum(self.number()?),
            tag::SYMBOL => self.new_symbol(wrapping.has_variables)?.value(),
            tag::SYMBOL_LINK => return Ok(self.linked_symbol()?.value()),
            tag::LINK => return self.link(),
            _ => {
                let (index, value) = self.linkable(tag, wrapping)?;
                self.extend(value, wrapping)?;
                let value = self.end(index, value)?;
                if matches!(tag, tag::USER_BYTES | tag::USER_OBJECT) {
                    self.hide_links_to(index);
                }
                return Ok(value);
            }
        };
        self.filtered(immediate)
    }

    /// A value with its variables, and its link number.
    fn linkable(&mut self, tag: u8, wrapping: Wrapping) -> Result<(usize, Value)> {
        let (index, value) = match tag {
            tag::STRING => return self.string(wrapping),
            tag::REGEXP => return self.regexp(wrapping),
            tag::USER_BYTES => return self.user_bytes(wrapping),
            tag::CLASS | tag::MODULE | tag::CLASS_OR_MODULE => return self.module(tag, wrapping),
            tag::FLOAT => self.float().map(|it| (self.begin(it), it))?,
            tag::BIGNUM => self.big_integer().map(|it| (self.begin(it), it))?,
            tag::ARRAY => self.array(wrapping)?,
            tag::HASH | tag::HASH_WITH_DEFAULT => self.hash(tag == tag::HASH_WITH_DEFAULT, wrapping)?,
            tag::STRUCT => self.record()?,
            tag::OBJECT => self.object()?,
            tag::USER_OBJECT => self.user_object("marshal_load", wrapping)?,
            tag::DATA => self.user_object("_load_data", wrapping)?,
            _ => raise!(self.cx, ArgumentError, "dump format error(0x{tag:x})"),
        };
        if wrapping.has_variables {
            self.variables(|cx, name, variable| set_variable(cx, value, name, variable))?;
        }
        Ok((index, value))
    }

    fn named(&mut self, kind: u8) -> Result<Class> {
        let name = self.symbol()?;
        find_kind(self.cx, self.cx.symbol_string(name), kind)
    }

    fn extend(&mut self, value: Value, wrapping: Wrapping) -> Result<()> {
        for module in wrapping.modules.iter().flat_map(|it| it.iter()).filter_map(Value::downcast::<ClassData>) {
            let singleton = self.cx.singleton_class(value)?;
            self.cx.add_mixin(singleton, module, false);
        }
        Ok(())
    }

    /// A blank instance of `base`, or of the subclass that was named.
    fn blank(&mut self, base: Core, wrapping: Wrapping) -> Result<(usize, Value)> {
        let base = self.cx.core(base);
        let class = wrapping.class.unwrap_or(base);
        let value = self.cx.allocate(class)?;
        // A clone of String is no subclass of it, but makes the same kind of object.
        let is_container = matches!(value.kind(), Kind::String | Kind::Array | Kind::Hash);
        let fits = class.inherits(base) || is_container && self.cx.allocate(base)?.kind() == value.kind();
        if !fits {
            raise!(self.cx, ArgumentError, "dump format error (user class)");
        }
        Ok((self.begin(value), value))
    }

    fn string(&mut self, wrapping: Wrapping) -> Result<(usize, Value)> {
        let (index, value) = self.blank(Core::String, wrapping)?;
        let (text, contents) = (self.cx.to_str(value)?, self.text()?);
        text.replace(self.cx, contents);
        if wrapping.has_variables {
            self.text_variables(text)?;
        }
        Ok((index, value))
    }

    fn regexp(&mut self, wrapping: Wrapping) -> Result<(usize, Value)> {
        let (index, regexp) = self.blank(Core::Regexp, wrapping)?;
        let (source, options) = (self.text()?, self.byte()?);
        if wrapping.has_variables {
            self.text_variables(source)?;
        }
        self.cx.call_original(regexp, sym::INITIALIZE, &[source.value(), Value::fixnum(options.into())])?;
        self.cx.copy_ivars(source.value(), regexp);
        Ok((index, regexp))
    }

    fn array(&mut self, wrapping: Wrapping) -> Result<(usize, Value)> {
        let (index, value) = self.blank(Core::Array, wrapping)?;
        let array = self.cx.to_ary(value)?;
        for _ in 0..self.count()? {
            let element = self.value()?;
            array.push(self.cx, element);
        }
        Ok((index, value))
    }

    fn hash(&mut self, has_default: bool, wrapping: Wrapping) -> Result<(usize, Value)> {
        let (index, value) = self.blank(Core::Hash, wrapping)?;
        let hash = self.cx.to_hash(value)?;
        if wrapping.compares_by_identity {
            hash.rehash(self.cx, true)?;
        }
        for _ in 0..self.count()? {
            let (key, element) = (self.value()?, self.value()?);
            hash.insert(self.cx, key, element)?;
        }
        if has_default {
            hash.set_default(self.value()?, false);
        }
        Ok((index, value))
    }

    fn module(&mut self, tag: u8, wrapping: Wrapping) -> Result<(usize, Value)> {
        let (path, index) = (self.text()?, self.begin(Value::NIL));
        path.set_encoding(Encoding::UTF_8);
        if wrapping.has_variables {
            self.text_variables(path)?;
        }
        let found = find_kind(self.cx, path, tag)?;
        if !self.cx.ivars(path.value()).is_empty() {
            let kind = if found.is_module() { "module" } else { "class" };
            raise!(self.cx, ArgumentError, "instance variable to {kind} \"{}\"", path.lossy());
        }
        Ok((index, found.value()))
    }

    /// A Struct or a Data.
    fn record(&mut self) -> Result<(usize, Value)> {
        let path = self.symbol()?;
        if self.cx.symbol_bytes(path) == b"StringIO::State" {
            return self.members_by_name();
        }
        let class = find_kind(self.cx, self.cx.symbol_string(path), tag::CLASS)?;
        let (record, name) = (self.cx.allocate(class)?, self.cx.class_name(class));
        if !is_record(self.cx, record) {
            raise!(self.cx, TypeError, "class {name} not a struct");
        }
        let (index, given) = (self.begin(record), self.cx.hash());
        let members = self.cx.call_original(record, "members", &[]).and_then(|it| self.cx.to_ary(it))?;
        if self.count()? != members.len() {
            raise!(self.cx, TypeError, "struct {name} not compatible (struct size differs)");
        }
        for member in members.iter() {
            let (found, expected) = (self.symbol()?, self.cx.to_sym(member)?);
            if found != expected {
                raise!(
                    self.cx,
                    TypeError,
                    "struct {name} not compatible (:{} for :{})",
                    self.cx.text(found),
                    self.cx.text(expected)
                );
            }
            let value = self.value()?;
            given.insert(self.cx, member, value)?;
        }
        match self.cx.find_original(class, sym::INITIALIZE).filter(|_| self.cx.is_a(record, Core::Data)) {
            Some(initialize) => _ = self.cx.invoke(initialize, record, Args::with_keywords(&[given.value()]), None)?,
            None => given.iter().try_for_each(|(member, value)| {
                self.cx.call_original(record, sym::SET_INDEX, &[member, value]).map(drop)
            })?,
        }
        Ok((index, record))
    }

    /// The members of a Struct that only Lazuli 0.1 had, as a Hash.
    fn members_by_name(&mut self) -> Result<(usize, Value)> {
        let members = self.cx.hash();
        let index = self.begin(members.value());
        self.variables(|cx, name, value| members.insert(cx, cx.symbol_string(name).value(), value).map(drop))?;
        Ok((index, members.value()))
    }

    fn object(&mut self) -> Result<(usize, Value)> {
        let class = self.named(tag::CLASS)?;
        if let Some(names) = self.names_of_parts(class) {
            return self.old_number(class, names);
        }
        let (object, is_set) = (self.cx.allocate(class)?, is_set(self.cx, class));
        let has_state = is_set || self.cx.is_a(object, Core::Range) || self.cx.is_a(object, Core::Exception);
        let is_plain = object.kind() == Kind::Object && class.fields.is_empty() && !self.cx.is_a(object, Core::IO);
        let has_upgrade = !is_plain && self.cx.find_method(class, self.cx.intern(UPGRADE)).is_some();
        if !has_state && !is_plain && !has_upgrade {
            raise!(self.cx, ArgumentError, "dump format error");
        }
        let (index, state) = (self.begin(object), has_state.then(|| self.cx.hash()));
        self.variables(|cx, name, value| {
            state.map_or(Ok(()), |state| state.insert(cx, name.value(), value))?;
            if is_set && cx.symbol_bytes(name) == b"@hash" { Ok(()) } else { set_variable(cx, object, name, value) }
        })?;
        state.map_or(Ok(()), |state| restore_state(self.cx, object, state))?;
        if has_upgrade {
            self.cx.call(object, UPGRADE, &[])?;
        }
        Ok((index, object))
    }

    fn user_bytes(&mut self, wrapping: Wrapping) -> Result<(usize, Value)> {
        let (name, text) = (self.symbol()?, self.text()?);
        if wrapping.has_variables {
            self.text_variables(text)?;
        }
        // CRuby makes the message of a NameError late, and dumps it as the text that it then has.
        if self.cx.symbol_bytes(name) == b"NameError::message" {
            return Ok((self.begin(text.value()), text.value()));
        }
        let class = find_kind(self.cx, self.cx.symbol_string(name), tag::CLASS)?;
        if !self.cx.responds_to(class.value(), "_load", true)? {
            raise!(self.cx, TypeError, "class {} needs to have method '_load'", self.cx.class_name(class));
        }
        let loader = if class == self.cx.core(Core::Encoding) { "find" } else { "_load" };
        self.cx.call(class.value(), loader, &[text.value()]).map(|value| (self.begin(value), value))
    }

    fn user_object(&mut self, loader: &str, wrapping: Wrapping) -> Result<(usize, Value)> {
        let class = self.named(tag::CLASS)?;
        let name = self.cx.class_name(class);
        if self.names_of_parts(class).is_some() {
            let (index, contents) = (self.begin(Value::NIL), self.value()?);
            let parts = self.cx.to_ary(contents)?;
            return Ok((index, self.number_from(class, parts)?));
        }
        let object = self.cx.allocate(class)?;
        if loader == "_load_data" && !wraps_resource(self.cx, object) {
            raise!(self.cx, ArgumentError, "dump format error");
        }
        self.extend(object, wrapping)?;
        if !self.cx.responds_to(object, loader, true)? {
            raise!(self.cx, TypeError, "instance of {name} needs to have method '{loader}'");
        }
        let (index, contents) = (self.begin(object), self.value()?);
        self.cx.call(object, loader, &[contents])?;
        Ok((index, object))
    }

    /// For a Rational or a Complex, the variables that held its parts in Ruby 1.8.
    fn names_of_parts(&self, class: Class) -> Option<[&'static str; 2]> {
        if class.inherits(self.cx.core(Core::Rational)) {
            return Some(["@numerator", "@denominator"]);
        }
        class.inherits(self.cx.core(Core::Complex)).then_some(["@real", "@image"])
    }

    fn old_number(&mut self, class: Class, names: [&str; 2]) -> Result<(usize, Value)> {
        let (index, parts) = (self.begin(Value::NIL), self.cx.array(&[Value::NIL; 2]));
        self.variables(|cx, name, value| {
            if let Some(position) = names.iter().position(|known| known.as_bytes() == cx.symbol_bytes(name)) {
                parts.set(cx, position, value);
            }
            Ok(())
        })?;
        Ok((index, self.number_from(class, parts)?))
    }

    /// A Rational or a Complex, which cannot be made blank and filled in.
    fn number_from(&mut self, class: Class, parts: Array) -> Result<Value> {
        let name = if class.inherits(self.cx.core(Core::Rational)) { "Rational" } else { "Complex" };
        if parts.len() != 2 {
            let (kind, len) = (name.to_lowercase(), parts.len());
            raise!(self.cx, ArgumentError, "marshaled {kind} must have an array whose length is 2 but {len}");
        }
        // `Rational()` and `Complex()` would parse a String, and a few bytes of one can spell a number of gigabytes.
        if name == "Rational" && !parts.iter().all(Value::is_integer) {
            raise!(self.cx, TypeError, "not an integer");
        }
        if !parts.iter().all(|part| self.cx.is_a(part, Core::Numeric)) {
            raise!(self.cx, TypeError, "not a real");
        }
        self.cx.call_original(class.value(), "convert", &[parts.at(0), parts.at(1)])
    }
}
