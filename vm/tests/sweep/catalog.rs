//! The VMs that calls are made in, and the methods that they have.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use lazuli::{Result, Value, Vm};

use crate::tables::{self, Access, POOLS, RECEIVERS, Rule};

pub const MEMORY_LIMIT: usize = 40 << 20;
const STACK_LIMIT: usize = 256 << 10;

/// These libraries are plain Ruby on top of what is swept, or load only beside an installed Ruby.
const UNSWEPT: [&str; 18] = [
    "adapters",
    "benchmark",
    "csv",
    "did_you_mean",
    "fileutils",
    "find",
    "ipaddr",
    "logger",
    "net_http",
    "open3",
    "optparse",
    "prism",
    "ripper",
    "shellwords",
    "tempfile",
    "tsort",
    "uri",
    "weakref",
];

#[derive(Clone)]
pub struct Method {
    /// Such as `Array#`, or `Array.` for singleton methods.
    pub owner: String,
    pub name: String,
    pub arity: i32,
    /// Whether it is plain Ruby, which can do nothing that a script cannot.
    pub is_plain: bool,
    pub rule: Option<&'static Rule>,
}

impl std::fmt::Display for Method {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}{}", self.owner, self.name)
    }
}

/// A VM with every library and the driver loaded. Each child process works on its own copy.
pub struct Template {
    pub vm: Vm,
    pub driver: Value,
    pub methods: Vec<Method>,
}

fn find_libraries(root: &Path, folder: &Path, found: &mut Vec<String>) {
    for path in folder.read_dir().expect("the folder is readable").flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            find_libraries(root, &path, found);
        } else if path.extension().is_some_and(|it| it == "rb")
            && let Ok(name) = path.with_extension("").strip_prefix(root)
        {
            found.push(name.display().to_string());
        }
    }
}

fn libraries() -> Vec<String> {
    let mut names = Vec::new();
    let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cfuncs/stdlib/src");
    for root in home.read_dir().expect("the folder is readable").flatten().map(|entry| entry.path()) {
        if root.is_dir() && !UNSWEPT.iter().any(|name| root.ends_with(name)) {
            find_libraries(&root, &root, &mut names);
        }
    }
    // It defines nothing, and looks for a Gemfile.
    names.retain(|name| name != "lazuli/bundler/setup");
    names.sort();
    names
}

impl Template {
    pub fn new(access: Access) -> Result<Template> {
        let builder = Vm::builder()
            .no_jit()
            .memory_limit(MEMORY_LIMIT)
            .stack_limit(STACK_LIMIT)
            .stdout(std::io::sink())
            .stderr(std::io::sink());
        let vm = access.grants.iter().fold(builder, |builder, &grant| builder.grant(grant)).build()?;
        for name in libraries() {
            vm.call_function::<()>("require", name)?;
        }
        let listed: Vec<[String; 4]> = vm.run(&vm.compile(tables::read("reflection.rb"), "reflection.rb")?)?;
        let method = |[owner, name, arity, file]: [String; 4]| {
            let (arity, rule) = (arity.parse().expect("the arity is a number"), tables::rule_for(&owner, &name));
            Method { owner, name, arity, is_plain: !file.is_empty(), rule }
        };
        let methods: Vec<_> = listed.into_iter().map(method).collect();

        let driver: Value = vm.run(&vm.compile(tables::read("driver.rb"), "driver.rb")?)?;
        for &source in POOLS.values().chain(RECEIVERS.values()).flatten() {
            vm.call::<()>(&driver, "compile", source)?;
        }
        tables::large().try_for_each(|source| vm.call::<()>(&driver, "make", source))?;
        let mut probes = BTreeMap::<_, Vec<_>>::new();
        for method in methods.iter().filter(|it| it.rule.is_none() && it.arity <= 0 && it.owner.ends_with('#')) {
            probes.entry(method.owner.clone()).or_default().push(method.name.clone());
        }
        vm.call::<()>(&driver, "allow_probes", probes)?;
        vm.eval::<()>("GC.start")?;
        Ok(Template { vm, driver, methods })
    }

    /// For each owner, those of `sources` that give one of its receivers.
    pub fn survey(&self, sources: &[&str]) -> Result<HashMap<String, Vec<String>>> {
        self.vm.call(&self.driver, "survey", sources)
    }
}
