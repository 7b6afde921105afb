//! Taking objects apart for `Marshal.dump`.

use lazuli_interp::error::field;
use lazuli_interp::model::class::ClassData;
use lazuli_interp::{Array, Class, Core, Cx, Encoding, Hash, Kind, Result, Str, Sym, Value, raise};

use super::load::find_module;
use super::writer::{Writer, needs_label};
use super::{EXCEPTION_DETAILS, is_record, is_set, tag, wraps_resource};

/// What follows an item, or makes up a plain object.
struct Variables {
    encoding: Option<Encoding>,
    /// Names and values in turn.
    pairs: Array,
}

impl Variables {
    fn count(&self) -> usize {
        usize::from(self.encoding.is_some()) + self.pairs.len() / 2
    }
}

impl Writer<'_> {
    /// `limit` is how deep the value may nest; a negative one is no limit.
    pub fn value(&mut self, value: Value, limit: i64) -> Result<()> {
        if limit == 0 {
            raise!(self.cx, ArgumentError, "exceed depth limit");
        }
        self.check_size()?;
        match (value, value.as_fixnum(), value.as_symbol()) {
            (Value::NIL, ..) => self.byte(tag::NIL),
            (Value::TRUE, ..) => self.byte(tag::TRUE),
            (Value::FALSE, ..) => self.byte(tag::FALSE),
            (_, Some(number), _) if (-1 << 30..1 << 30).contains(&number) => {
                self.byte(tag::FIXNUM);
                self.number(number);
            }
            (_, Some(number), _) => {
                self.remember(value);
                self.big_integer(&number.into());
            }
            (.., Some(name)) => self.symbol(name)?,
            _ if self.link(value) => {}
            _ => self.object(value, if limit > 0 { limit - 1 } else { limit })?,
        }
        Ok(())
    }

    fn object(&mut self, value: Value, limit: i64) -> Result<()> {
        self.cx.check_stack()?;
        if let Some(number) = value.as_float() {
            self.remember(value);
            self.float(number);
            return Ok(());
        }
        if self.cx.responds_to(value, "marshal_dump", true)? {
            self.remember(value);
            let contents = self.cx.call(value, "marshal_dump", &[])?;
            if self.cx.class_of(contents) == self.cx.class_of(value) {
                raise!(self.cx, RuntimeError, "{}#marshal_dump returned same class instance", self.cx.type_name(value));
            }
            self.class_of(tag::USER_OBJECT, value)?;
            return self.value(contents, limit);
        }
        if self.cx.responds_to(value, "_dump", true)? {
            return self.user_bytes(value, limit);
        }
        self.remember(value);
        if let Some(number) = value.as_bignum() {
            self.big_integer(number);
            return Ok(());
        }
        if let Some(class) = value.downcast::<ClassData>() {
            if class.is_singleton() {
                raise!(self.cx, TypeError, "singleton class can't be dumped");
            }
            let path = self.path(class)?;
            return self.name(if class.is_module() { tag::MODULE } else { tag::CLASS }, path);
        }
        let is_container = matches!(value.kind(), Kind::String | Kind::Array | Kind::Hash);
        if is_container || self.cx.is_a(value, Core::Regexp) || is_record(self.cx, value) {
            return self.container(value, limit);
        }
        if wraps_resource(self.cx, value) && self.cx.responds_to(value, "_dump_data", true)? {
            let contents = self.cx.call(value, "_dump_data", &[])?;
            self.class_of(tag::DATA, value)?;
            return self.value(contents, limit);
        }
        let variables = self.fields(value)?;
        self.extensions(value)?;
        self.class_of(tag::OBJECT, value)?;
        self.variables(variables, limit)
    }

    fn user_bytes(&mut self, value: Value, limit: i64) -> Result<()> {
        if self.unfinished.contains(&value) {
            raise!(self.cx, RuntimeError, "can't dump recursive object using _dump()");
        }
        let Some(text) = self.cx.call(value, "_dump", &[Value::fixnum(limit)])?.as_str() else {
            raise!(self.cx, TypeError, "_dump() must return string");
        };
        let variables = self.variables_of(text.value(), Some(text.encoding()), true);
        self.unfinished.push(value);
        self.with_variables(variables, limit, |this| {
            this.class_of(tag::USER_BYTES, value)?;
            this.text(text);
            Ok(())
        })?;
        self.unfinished.pop();
        self.remember(value);
        Ok(())
    }

    fn container(&mut self, value: Value, limit: i64) -> Result<()> {
        let is_regexp = self.cx.is_a(value, Core::Regexp);
        let text = if is_regexp { self.cx.call_original(value, "source", &[])? } else { value }.as_str();
        let variables = self.variables_of(value, text.map(Str::encoding), false);
        if value.as_hash().is_some_and(Hash::is_ruby2_keywords) {
            variables.pairs.splice(self.cx, 0..0, &[self.cx.intern("K").value(), Value::TRUE]);
        }
        self.with_variables(variables, limit, |this| {
            this.extensions(value)?;
            match (text, value.as_array(), value.as_hash()) {
                (Some(source), ..) if is_regexp => this.regexp(value, source),
                (Some(text), ..) => {
                    this.subclass(value, Core::String)?;
                    this.byte(tag::STRING);
                    this.text(text);
                    Ok(())
                }
                (_, Some(array), _) => this.array(array, limit),
                (.., Some(hash)) => this.hash(hash, limit),
                _ => this.record(value, limit),
            }
        })
    }

    fn regexp(&mut self, regexp: Value, source: Str) -> Result<()> {
        let options = self.cx.call_original(regexp, "options", &[])?;
        self.subclass(regexp, Core::Regexp)?;
        self.byte(tag::REGEXP);
        self.text(source);
        self.byte(options.as_fixnum().unwrap_or_default() as u8);
        Ok(())
    }

    fn array(&mut self, array: Array, limit: i64) -> Result<()> {
        let len = array.len();
        self.subclass(array.value(), Core::Array)?;
        self.byte(tag::ARRAY);
        self.count(len);
        for element in array.iter() {
            self.value(element, limit)?;
            if array.len() != len {
                raise!(self.cx, RuntimeError, "array modified during dump");
            }
        }
        Ok(())
    }

    fn hash(&mut self, hash: Hash, limit: i64) -> Result<()> {
        if hash.has_default_proc() {
            raise!(self.cx, TypeError, "can't dump hash with default proc");
        }
        self.subclass(hash.value(), Core::Hash)?;
        if hash.compares_by_identity() {
            self.byte(tag::SUBCLASS);
            self.word("Hash")?;
        }
        let default = hash.default().non_nil();
        self.byte(if default.is_some() { tag::HASH_WITH_DEFAULT } else { tag::HASH });
        self.count(hash.len());
        let items = self.cx.array_from(hash.iter().flat_map(<[Value; 2]>::from).chain(default));
        items.iter().try_for_each(|item| self.value(item, limit))
    }

    /// A Struct or a Data.
    fn record(&mut self, record: Value, limit: i64) -> Result<()> {
        let members = self.cx.call_original(record, "to_h", &[]).and_then(|it| self.cx.to_hash(it))?;
        self.class_of(tag::STRUCT, record)?;
        let pairs = self.cx.array_from(members.iter().flat_map(<[Value; 2]>::from));
        self.variables(Variables { encoding: None, pairs }, limit)
    }

    /// The variables of an object that has nothing else, with the hidden ones that the format knows.
    fn fields(&mut self, value: Value) -> Result<Variables> {
        let (pairs, cx) = (self.cx.array(&[]), &mut *self.cx);
        let add = |cx: &Cx, name: &str, value| pairs.extend(cx, &[cx.intern(name).value(), value]);
        if let Some(range) = value.as_object().filter(|_| cx.is_a(value, Core::Range)) {
            for (name, index) in [("excl", 2), ("begin", 0), ("end", 1)] {
                add(cx, name, range.field(index));
            }
        } else if let Some(exception) = value.as_object().filter(|_| cx.is_a(value, Core::Exception)) {
            add(cx, "mesg", exception.field(field::MESSAGE));
            let backtrace = cx.call_original(value, "backtrace", &[])?;
            add(cx, "bt", backtrace);
            // The receiver of a failed call may be anything at all.
            for name in EXCEPTION_DETAILS.into_iter().filter(|&it| it != "receiver" || cx.is_a(value, Core::KeyError)) {
                let is_present = |detail: &Value| if name == "cause" { detail.is_truthy() } else { !detail.is_nil() };
                if let Some(detail) = cx.ivar(value, cx.intern(name)).filter(is_present) {
                    add(cx, name, detail);
                }
            }
        } else if is_set(cx, cx.class_of(value)) {
            let table = set_table(cx, value)?;
            add(cx, "@hash", table.value());
        } else if cx.is_a(value, Core::IO) {
            raise!(cx, TypeError, "instance of IO needed");
        } else if cx.is_a(value, Core::MatchData) {
            raise!(cx, TypeError, "can't dump MatchData");
        } else if value.kind() != Kind::Object || !cx.ivars(value).iter().all(|&(name, _)| is_visible(cx, name)) {
            raise!(cx, TypeError, "no _dump_data is defined for class {}", cx.type_name(value));
        }
        let own = self.variables_of(value, None, false).pairs;
        pairs.extend(self.cx, own.as_slice(self.cx));
        Ok(Variables { encoding: None, pairs })
    }

    fn variables_of(&self, value: Value, encoding: Option<Encoding>, takes_hidden: bool) -> Variables {
        let chosen = self.cx.ivars(value).into_iter().filter(|&(name, _)| takes_hidden || is_visible(self.cx, name));
        let pairs = self.cx.array_from(chosen.flat_map(|(name, value)| [name.value(), value]));
        Variables { encoding: encoding.filter(|&it| needs_label(it)), pairs }
    }

    fn with_variables(
        &mut self,
        variables: Variables,
        limit: i64,
        item: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if variables.count() == 0 {
            return item(self);
        }
        self.byte(tag::WITH_VARIABLES);
        item(self)?;
        self.variables(variables, limit)
    }

    fn variables(&mut self, variables: Variables, limit: i64) -> Result<()> {
        self.count(variables.count());
        variables.encoding.map_or(Ok(()), |encoding| self.encoding(encoding))?;
        let depths = [-1, limit].into_iter().cycle();
        variables.pairs.iter().zip(depths).try_for_each(|(item, limit)| self.value(item, limit))
    }

    /// The name by which `Marshal.load` will find the same module.
    fn path(&mut self, class: Class) -> Result<Str> {
        let name = self.cx.call_original(class.value(), "name", &[])?.as_str().filter(|_| class.has_permanent_name());
        let Some(name) = name else {
            let kind = if class.is_module() { "module" } else { "class" };
            raise!(self.cx, TypeError, "can't dump anonymous {kind} {}", self.cx.class_name(class));
        };
        if find_module(self.cx, name)? != class {
            raise!(self.cx, TypeError, "{} can't be referred to", name.lossy());
        }
        Ok(name)
    }

    fn tagged_path(&mut self, tag: u8, class: Class) -> Result<()> {
        let path = self.path(class)?;
        self.byte(tag);
        self.symbol(self.cx.intern_in(path.as_bytes(self.cx), path.encoding()))
    }

    fn class_of(&mut self, tag: u8, value: Value) -> Result<()> {
        self.tagged_path(tag, self.cx.class_of(value))
    }

    fn subclass(&mut self, value: Value, base: Core) -> Result<()> {
        if self.cx.class_of(value) == self.cx.core(base) { Ok(()) } else { self.class_of(tag::SUBCLASS, value) }
    }

    /// The modules that `value` was extended with.
    fn extensions(&mut self, value: Value) -> Result<()> {
        let Some(singleton) = self.cx.existing_singleton(value) else { return Ok(()) };
        if !self.cx.methods_of(singleton).is_empty() || !self.cx.ivars(singleton.value()).is_empty() {
            raise!(self.cx, TypeError, "singleton can't be dumped");
        }
        for module in singleton.chain.to_vec().into_iter().filter(|it| it.is_module()) {
            if !module.has_permanent_name() {
                raise!(self.cx, TypeError, "can't dump anonymous class {}", self.cx.class_name(module));
            }
            self.tagged_path(tag::EXTENDED, module)?;
        }
        Ok(())
    }
}

fn is_visible(cx: &Cx, name: Sym) -> bool {
    cx.symbol_bytes(name).starts_with(b"@")
}

/// A Set as the format has it, from when it was a Hash in a variable.
fn set_table(cx: &mut Cx, set: Value) -> Result<Hash> {
    let table = cx.hash();
    table.set_default(Value::FALSE, false);
    if cx.call_original(set, "compare_by_identity?", &[])?.is_truthy() {
        table.rehash(cx, true)?;
    }
    let elements = cx.call_original(set, "to_a", &[]).and_then(|it| cx.to_ary(it))?;
    elements.iter().try_for_each(|element| table.insert(cx, element, Value::TRUE))?;
    Ok(table)
}
