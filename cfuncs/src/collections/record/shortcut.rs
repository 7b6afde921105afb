//! Constructors generated in Ruby for one class's members, which the JIT can inline.
//!
//! Each has the parameters of the common calls only. Any other call goes to its fallback, a general primitive.

use std::cell::RefCell;
use std::sync::Arc;

use lazuli_interp::bytecode::Body;
use lazuli_interp::code::Scope;
use lazuli_interp::compile::Options;
use lazuli_interp::{Array, Class, Cx, Extension, MethodBody, Result, Trace, Value, Visibility, sym};
use rustc_hash::FxHashMap;

const MAX_MEMBERS: usize = 32;
const MOST_COMPILED: usize = 64;
const RESERVED: &str = "alias and begin break case class def do else elsif end ensure false for if in module next nil \
    not or redo rescue retry return self super then true undef unless until when while yield";

/// The members' names, if each can be a keyword parameter's.
fn keyword_names(cx: &Cx, members: Array) -> Option<Vec<String>> {
    let is_variable = |name: &String| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !RESERVED.split(' ').any(|word| word == name)
    };
    members.iter().map(|name| name.as_symbol().map(|name| cx.text(name)).filter(is_variable)).collect()
}

fn list(names: &[String], separator: &str, item: impl Fn(usize, &str) -> String) -> String {
    names.iter().enumerate().map(|(index, name)| item(index, name)).collect::<Vec<_>>().join(separator)
}

/// Compiled constructors, by their kind and their parameters.
#[derive(Default, Trace)]
struct Compiled(#[trace(unsafe_skip)] RefCell<FxHashMap<Signature, Arc<Body>>>);

impl Extension for Compiled {}

#[derive(PartialEq, Eq, Hash)]
enum Signature {
    Positional(usize),
    Keywords(Vec<String>),
    DataInitialize(Vec<String>),
    DataNew(Vec<String>),
}

fn compiled(cx: &mut Cx, signature: Signature) -> Result<Arc<Body>> {
    if let Some(known) = cx.state::<Compiled>().0.borrow().get(&signature) {
        return Ok(known.clone());
    }
    let options = Options { is_builtin: true, ..Options::new("<internal:record>") };
    let file = cx.compile(signature.source().as_bytes(), options)?.body;
    let mut all = cx.state::<Compiled>().0.borrow_mut();
    if all.len() == MOST_COMPILED {
        all.clear();
    }
    all.insert(signature, file.clone());
    Ok(file)
}

fn install(cx: &mut Cx, owner: Class, signature: Signature, fallback: &str) -> Result<()> {
    for body in &compiled(cx, signature)?.children {
        let (code, name) = (cx.new_code(body.clone(), Scope::top_level(cx), None, Some(owner)), body.name.intern(cx));
        code.fallback.set(Some(cx.intern(fallback)));
        let visibility = if name == sym::INITIALIZE { Visibility::Private } else { Visibility::Public };
        cx.install_method(cx.new_method(owner, name, MethodBody::Code(code), visibility));
    }
    Ok(())
}

/// A shortcut must not hide an `initialize` that a script has put further up.
fn is_worthwhile(cx: &Cx, class: Class, members: Array) -> bool {
    (1..=MAX_MEMBERS).contains(&members.len()) && cx.is_builtin_method(class, sym::INITIALIZE)
}

pub fn for_struct(cx: &mut Cx, class: Class, members: Array, takes_keywords: bool) -> Result<()> {
    let signature = match takes_keywords {
        _ if !is_worthwhile(cx, class, members) => None,
        true => keyword_names(cx, members).map(Signature::Keywords),
        false => Some(Signature::Positional(members.len())),
    };
    signature.map_or(Ok(()), |signature| install(cx, class, signature, "initialize_members"))
}

pub fn for_data(cx: &mut Cx, class: Class, members: Array) -> Result<()> {
    let Some(names) = keyword_names(cx, members).filter(|_| is_worthwhile(cx, class, members)) else { return Ok(()) };
    install(cx, class, Signature::DataInitialize(names.clone()), "initialize_members")?;
    let singleton = cx.lookup_class(class.value());
    install(cx, singleton, Signature::DataNew(names), "new_instance")
}

impl Signature {
    fn source(&self) -> String {
        match self {
            Signature::Positional(count) => {
                let names: Vec<_> = (0..*count).map(|index| format!("value{index}")).collect();
                initialize_source(&names, &(list(&names, "", |_, name| format!("{name} = nil, ")) + "**nil"), "nil")
            }
            Signature::Keywords(names) => {
                initialize_source(names, &list(names, ", ", |_, name| format!("{name}: nil")), "nil")
            }
            Signature::DataInitialize(names) => initialize_source(names, &by_name(names), "__freeze\nnil"),
            Signature::DataNew(names) => data_new_source(names),
        }
    }
}

fn by_name(names: &[String]) -> String {
    list(names, ", ", |_, name| format!("{name}:"))
}

fn initialize_source(names: &[String], parameters: &str, ending: &str) -> String {
    let assignments = list(names, "\n", |index, name| format!("@__m{index} = {name}"));
    format!("def initialize({parameters})\n{assignments}\n{ending}\nend")
}

fn data_new_source(names: &[String]) -> String {
    let by_name = by_name(names);
    let positional = list(names, ", ", |index, _| format!("_value{index} = (_no_value{index} = true)"));
    let keywords = list(names, ", ", |_, name| format!("{name}: (_no_key_{name} = true)"));
    let by_position = list(names, ", ", |index, name| format!("{name}: _value{index}"));
    let [no_keys, lacks_a_key] =
        [" && ", " || "].map(|operator| list(names, operator, |_, name| format!("_no_key_{name}")));
    let given = list(names, "\n", |index, name| {
        format!("_values << _value{index} unless _no_value{index}\n_keys[:{name}] = {name} unless _no_key_{name}")
    });
    let last = names.len() - 1;
    let rest = format!(
        "({positional}, {keywords}, &_block)
          return __construct({by_position}, &_block) if !_no_value{last} && {no_keys}
          return __construct({by_name}, &_block) if _no_value0 && !({lacks_a_key})
          _values, _keys = [], {{}}
          {given}
          __new_instance(*_values, **_keys, &_block)\nend"
    );
    format!("def new{rest}\ndef []{rest}")
}

/// Makes way for the `initialize` of a module that is about to be included.
pub fn withdraw(cx: &Cx, class: Class, modules: &[Value]) {
    let has_initialize =
        |module: &Value| module.downcast().is_some_and(|it| cx.find_method(it, sym::INITIALIZE).is_some());
    let own = cx.methods_of(class).get(&sym::INITIALIZE).and_then(|method| method.callee().code);
    if own.is_some_and(|code| code.fallback.get().is_some()) && modules.iter().any(has_initialize) {
        cx.uninstall_method(class, sym::INITIALIZE);
    }
}
