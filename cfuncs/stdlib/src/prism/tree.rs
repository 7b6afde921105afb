//! Builds the Ruby objects for a tree.

use lazuli_interp::{Block, Cx, Encoding, Hash, Result, Value};
use lazuli_text::big;
use ruby_prism::{ConstantId, ConstantList, Integer, Location, NodeList};
use ruby_prism_sys::{pm_location_t, pm_node_t};

pub struct Builder<'a> {
    pub cx: &'a mut Cx,
    /// The `Prism::Source`, which each node refers to.
    pub source: Value,
    pub encoding: Encoding,
    /// What has `new` for each type of node, by its name. The block supplies those that are missing.
    pub constructors: Hash,
    pub find_constructor: Block,
}

/// A start and a length in one Integer, as the Ruby half keeps them until they are wanted.
pub fn packed(location: pm_location_t) -> Value {
    Value::fixnum(i64::from(location.start) << 32 | i64::from(location.length))
}

impl Builder<'_> {
    /// `kind` has the names of the type and of its fields.
    pub fn node(&mut self, kind: (&str, &[&str]), base: &pm_node_t, fields: &[Value]) -> Result<Value> {
        let cx = &mut *self.cx;
        let name = cx.intern(kind.0).value();
        let constructor = match self.constructors.get(cx, name)? {
            Some(known) => known,
            None => {
                let names = cx.array_from(kind.1.iter().map(|field| cx.intern(field).value()));
                cx.yield_to(self.find_constructor, &[name, names.value()])?
            }
        };
        let common =
            [self.source, Value::fixnum(base.node_id.into()), packed(base.location), Value::fixnum(base.flags.into())];
        // No type has more than a dozen fields. They stay on the stack, where the collector sees them.
        let (mut arguments, count) = ([Value::NIL; 20], common.len() + fields.len());
        arguments[..common.len()].copy_from_slice(&common);
        arguments[common.len()..count].copy_from_slice(fields);
        cx.call(constructor, "new", &arguments[..count])
    }

    fn list<T: Field>(&mut self, items: impl Iterator<Item = T>) -> Result<Value> {
        let list = self.cx.array(&[]);
        for item in items {
            let item = item.build(self)?;
            list.push(self.cx, item);
        }
        Ok(list.value())
    }
}

/// What a field of a node can be.
pub trait Field {
    fn build(&self, builder: &mut Builder) -> Result<Value>;
}

impl<T: Field> Field for Option<T> {
    fn build(&self, builder: &mut Builder) -> Result<Value> {
        self.as_ref().map_or(Ok(Value::NIL), |field| field.build(builder))
    }
}

macro_rules! fields {
    ($($kind:ty => |$field:ident, $builder:pat_param| $build:expr,)*) => {$(
        impl Field for $kind {
            fn build(&self, $builder: &mut Builder) -> Result<Value> {
                let $field = self;
                $build
            }
        }
    )*};
}

fields! {
    NodeList<'_> => |nodes, builder| builder.list(nodes.iter()),
    ConstantList<'_> => |names, builder| builder.list(names.iter()),
    ConstantId<'_> => |name, builder| Ok(builder.cx.intern_in(name.as_slice(), builder.encoding).value()),
    Location<'_> => |place, _| Ok(packed(pm_location_t { start: place.start(), length: place.end() - place.start() })),
    [u8] => |bytes, builder| Ok(Value::freeze(builder.cx.string_in(bytes, builder.encoding).value())),
    u8 => |number, _| Ok(Value::fixnum((*number).into())),
    u32 => |number, _| Ok(Value::fixnum((*number).into())),
    f64 => |number, builder| Ok(builder.cx.float(*number)),
    Integer<'_> => |number, builder| {
        let (is_negative, digits) = number.to_u32_digits();
        Ok(builder.cx.big_integer(big::with_sign(is_negative, big::from_u32_digits(digits))))
    },
}
