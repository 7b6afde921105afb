//! Constructors generated in Ruby for one class's members, which the JIT can inline.
//!
//! Each has the parameters of the common calls only. Any other call goes to its fallback, a general primitive.

use lazuli_interp::code::Scope;
use lazuli_interp::compile::Options;
use lazuli_interp::{Array, Class, Cx, MethodBody, Result, Value, Visibility, sym};

const MAX_MEMBERS: usize = 32;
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

fn install(cx: &mut Cx, owner: Class, text: &str, fallback: &str) -> Result<()> {
    let file = cx.compile(text.as_bytes(), Options { is_builtin: true, ..Options::new("<internal:record>") })?.body;
    for body in &file.children {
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

fn install_initialize(cx: &mut Cx, class: Class, names: &[String], parameters: &str, ending: &str) -> Result<()> {
    let assignments = list(names, "\n", |index, name| format!("@__m{index} = {name}"));
    install(cx, class, &format!("def initialize({parameters})\n{assignments}\n{ending}\nend"), "initialize_members")
}

pub fn for_struct(cx: &mut Cx, class: Class, members: Array, takes_keywords: bool) -> Result<()> {
    if !is_worthwhile(cx, class, members) {
        return Ok(());
    }
    if !takes_keywords {
        let names: Vec<_> = (0..members.len()).map(|index| format!("value{index}")).collect();
        let parameters = list(&names, "", |_, name| format!("{name} = nil, ")) + "**nil";
        return install_initialize(cx, class, &names, &parameters, "nil");
    }
    let Some(names) = keyword_names(cx, members) else { return Ok(()) };
    install_initialize(cx, class, &names, &list(&names, ", ", |_, name| format!("{name}: nil")), "nil")
}

pub fn for_data(cx: &mut Cx, class: Class, members: Array) -> Result<()> {
    let Some(names) = keyword_names(cx, members).filter(|_| is_worthwhile(cx, class, members)) else { return Ok(()) };
    let by_name = list(&names, ", ", |_, name| format!("{name}:"));
    install_initialize(cx, class, &names, &by_name, "__freeze\nnil")?;

    let positional = list(&names, ", ", |index, _| format!("_value{index} = (_no_value{index} = true)"));
    let keywords = list(&names, ", ", |_, name| format!("{name}: (_no_key_{name} = true)"));
    let by_position = list(&names, ", ", |index, name| format!("{name}: _value{index}"));
    let [no_keys, lacks_a_key] =
        [" && ", " || "].map(|operator| list(&names, operator, |_, name| format!("_no_key_{name}")));
    let given = list(&names, "\n", |index, name| {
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
    install(cx, cx.lookup_class(class.value()), &format!("def new{rest}\ndef []{rest}"), "new_instance")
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
