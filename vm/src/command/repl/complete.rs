//! Completing a name at the cursor, without running any method of the program's.

use lazuli_interp::eval::Binding;
use lazuli_interp::{Core, Cx, Gc, Kind, Value};

use super::syntax::{KEYWORDS, is_in_word};
use crate::command::hints::{constants_of, methods_of, names};

fn word_start(text: &str, is_part: impl Fn(char) -> bool) -> usize {
    text.trim_end_matches(is_part).len()
}

/// The value that `text` ends with, if it is a variable or a constant, or else an instance of a literal's class.
fn receiver(cx: &mut Cx, binding: Gc<Binding>, text: &str) -> Option<Value> {
    let (before, word) = text.split_at(word_start(text, |it| is_in_word(it) || "@$".contains(it)));
    let name = cx.intern(word);
    match word.chars().next() {
        None if text.ends_with(['"', '\'']) => Some(cx.string("").value()),
        None if text.ends_with(']') => Some(cx.array(&[]).value()),
        None if text.ends_with('}') => Some(cx.hash().value()),
        None => None,
        Some('0'..='9') => Some(if before.ends_with('.') { cx.float(0.0) } else { Value::fixnum(0) }),
        Some('@') => cx.ivar(binding.this, name),
        Some('$') => cx.global_names().contains(&name).then(|| cx.global_entry(name).stored()),
        _ if before.ends_with('.') => None,
        _ if before.ends_with(':') && !before.ends_with("::") => Some(name.value()),
        Some(first) if first.is_uppercase() => {
            let scope = before.strip_suffix("::").and_then(|outer| receiver(cx, binding, outer));
            let scope = scope.unwrap_or(cx.core(Core::Object).value());
            cx.call_original(scope, "const_get", &[name.value()]).map_err(|thrown| cx.take_thrown(thrown)).ok()
        }
        _ if word == "self" => Some(binding.this),
        _ => binding.local(cx, name),
    }
}

/// Where the word that `text` ends with starts, and the names that it may become.
pub fn candidates(cx: &mut Cx, binding: Gc<Binding>, text: &str) -> (usize, Vec<String>) {
    let start = word_start(&text[..word_start(text, is_in_word)], |it| "@$".contains(it));
    let (before, word) = text.split_at(start);
    let mut all = if let Some(left) = before.strip_suffix("::").filter(|left| left.ends_with(is_in_word)) {
        let scope = receiver(cx, binding, left).filter(|it| it.kind() == Kind::Class);
        scope.map_or(Vec::new(), |scope| [constants_of(cx, scope), methods_of(cx, scope, false)].concat())
    } else if let Some(left) = before.strip_suffix('.').filter(|left| !left.ends_with('.')) {
        let found = receiver(cx, binding, left.trim_end_matches('&'));
        found.map_or(Vec::new(), |found| methods_of(cx, found, false))
    } else if word.is_empty() {
        Vec::new()
    } else {
        let variables = binding.local_names(cx).into_iter().chain(cx.global_names()).map(|name| cx.text(name));
        let mut all: Vec<_> = variables.chain(KEYWORDS.split(' ').map(String::from)).collect();
        all.extend(names(cx, binding.this, "instance_variables"));
        all.extend(methods_of(cx, binding.this, true));
        all.extend(constants_of(cx, cx.core(Core::Object).value()));
        all
    };
    all.retain(|name| name.starts_with(word) && name.ends_with(is_in_word));
    all.sort();
    all.dedup();
    (start, all)
}
