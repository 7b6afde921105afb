//! Writes the C and the Rust that follow from the declarations.

use crate::signatures::{Api, Body, Context, Function};
use crate::types;

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

impl Function {
    /// The name and the Rust type of each argument that C passes.
    fn passed(&self) -> Vec<(String, String)> {
        let kinds = self.parameters.iter().flat_map(|it| types::parameter(it).0);
        kinds.enumerate().map(|(at, kind)| (format!("a{at}"), kind)).collect()
    }

    fn c_result(&self) -> String {
        types::to_c(types::result(&self.result).0)
    }

    /// The name is in parentheses, since it may be a macro too.
    fn prototype(&self) -> String {
        let list = joined(self.passed().iter().map(|(name, kind)| format!("{} {name}", types::to_c(kind))));
        format!("{} ({})({})", self.c_result(), self.name, if list.is_empty() { "void" } else { &list })
    }

    /// A macro that lets each function pointer be of any type.
    fn casting_macro(&self) -> String {
        let is_function = |kind: &str| ["Function", "Option<Function>"].contains(&kind);
        let passed = self.passed();
        if !passed.iter().any(|(_, kind)| is_function(kind)) {
            return String::new();
        }
        let cast = |(name, kind): &(String, String)| match is_function(kind) {
            true => format!("LAZULI_FUNCTION({name})"),
            false => name.clone(),
        };
        let (name, list) = (&self.name, joined(passed.iter().map(|(name, _)| name.clone())));
        format!("#define {name}({list}) ({name})({})\n", joined(passed.iter().map(cast)))
    }

    fn wrapper(&self, index: usize) -> String {
        let (result, may_raise) = (self.c_result(), self.context == Context::Exclusive);
        let own = [("frame->call", "struct call *"), ("&has_failed", "bool *")].map(|(a, b)| (a.into(), b.into()));
        let given = self.passed().into_iter().map(|(name, kind)| (name, types::to_c(&kind)));
        let (values, kinds): (Vec<String>, Vec<String>) = own.into_iter().filter(|_| may_raise).chain(given).unzip();
        let kinds = if kinds.is_empty() { "void".into() } else { joined(kinds) };
        let call = format!("(({result} (*)({kinds}))functions[{index}])({})", joined(values));
        let (keep, give) = match self.result.as_str() {
            "Never" => (String::new(), "abort();"),
            "()" => (String::new(), ""),
            _ => (format!("{result} result = "), "return result;"),
        };
        let (before, after) = match may_raise {
            true => ("struct frame *frame = current_frame; bool has_failed = false;", "resume(frame, has_failed);"),
            false => ("", ""),
        };
        format!("{} {{ {before} {keep}{call}; {after} {give} }}\n", self.prototype())
    }

    /// The statements that convert the arguments, and the expression that gives what C gets.
    fn conversion_and_call(&self) -> String {
        let (mut text, mut next) = (String::new(), 0);
        for (at, kind) in self.parameters.iter().enumerate() {
            let (passed, conversion) = types::parameter(kind);
            let given = joined((next..next + passed.len()).map(|at| format!("a{at}")));
            next += passed.len();
            text += &format!("let p{at}: {} = {};", kind, conversion.replace('@', &given));
        }
        let arguments = (0..self.parameters.len()).map(|at| format!("p{at}"));
        let call = match &self.body {
            Body::Rust(path) => {
                let context = (self.context != Context::None).then(|| "cx".to_owned());
                format!(
                    "{path}({}){}",
                    joined(context.into_iter().chain(arguments)),
                    if self.is_fallible { "?" } else { "" }
                )
            }
            Body::Ruby(method, takes_block) => {
                let values = joined(arguments.map(|name| format!("{name}.to_ruby(cx)")));
                let block = if *takes_block { "call.block" } else { "None" };
                text += &format!(
                    "let values: [Value; _] = [{values}]; let given = ruby::call_with(cx, {method}, &values, {block})?;"
                );
                format!("<{} as FromRuby>::from_ruby(cx, given)?", self.result)
            }
        };
        format!("{text} let result = {call}; {}", types::result(&self.result).1.replace('@', "result"))
    }

    fn shim(&self) -> String {
        let (name, result, body) = (&self.name, types::result(&self.result).0, self.conversion_and_call());
        let list = joined(self.passed().iter().map(|(name, kind)| format!("{name}: {kind}")));
        if self.context != Context::Exclusive {
            return format!("unsafe extern \"C\" fn {name}({list}) -> {result} {{ let cx = &*owner(); {body} }}\n");
        }
        format!(
            "unsafe extern \"C\" fn {name}(call: &Call, has_failed: &mut bool, {list}) -> MaybeUninit<{result}> {{ \
             guarded(has_failed, |cx| Ok({{ {body} }})) }}\n"
        )
    }
}

pub fn header(api: &Api) -> String {
    let mut text =
        String::from("/* The functions and variables of the API. The build makes this from their declarations. */\n");
    for function in &api.functions {
        let attribute = if function.result == "Never" { "__attribute__((__noreturn__)) " } else { "" };
        text += &format!("{attribute}{};\n{}", function.prototype(), function.casting_macro());
    }
    text + &api.variables.iter().map(|name| format!("extern VALUE {name};\n")).collect::<String>()
}

pub fn wrappers(api: &Api) -> String {
    let mut text = format!("#include \"runtime.h\"\nstatic lazuli_function functions[{}];\n", api.functions.len());
    text.extend(api.functions.iter().enumerate().map(|(index, function)| function.wrapper(index)));
    text.extend(api.variables.iter().map(|name| format!("VALUE {name};\n")));
    text += "void link_functions(const struct host *host) {\nmemcpy(functions, host->functions, sizeof functions);\n";
    text.extend(api.variables.iter().enumerate().map(|(at, name)| format!("{name} = host->variables[{at}];\n")));
    text + "}\n"
}

pub fn shims(api: &Api) -> String {
    let pushes: String = api.functions.iter().map(|it| format!("all.push({} as *const ());\n", it.name)).collect();
    let shims: String = api.functions.iter().map(Function::shim).collect();
    format!("{shims}pub fn table() -> Vec<*const ()> {{ let mut all = Vec::new();\n{pushes} all }}\n")
}

pub fn ruby_methods(api: &Api) -> String {
    let (mut table, mut names) = (String::new(), String::new());
    for (at, method) in api.methods.iter().enumerate() {
        table += &format!("({:?}, {:?}, {}, {:?}),\n", method.name, method.path, method.line, method.text);
        if method.name == method.name.to_lowercase() {
            names += &format!("#[allow(dead_code)] pub const {}: usize = {at};\n", method.name.to_uppercase());
        }
    }
    format!("{names}static SOURCES: &[(&str, &str, i32, &str)] = &[{table}];\n")
}
