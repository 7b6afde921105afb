//! Scripts that would never end, and what ends them.

use std::time::{Duration, Instant};

use lazuli::{Block, Builder, ErrorKind, Result, Value, Vm};

use crate::{Log, each_tier, failure, tiers};

const SHORT: Duration = Duration::from_millis(40);
/// Only to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

/// Looks at all that it is given, so that a long write takes long.
struct Reader;

impl std::io::Write for Reader {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        std::hint::black_box(bytes.iter().max());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn check_runaways(limit: &str, kind: ErrorKind, builder: fn() -> Builder) {
    let rows =
        include_str!("runaways.tsv").lines().filter_map(|line| line.strip_prefix(limit)?.trim().split_once('\t'));
    let mut escapes = Vec::new();
    for (name, source) in rows {
        let memory = if kind == ErrorKind::MemoryLimit { 16 << 20 } else { 64 << 20 };
        let vm = builder().memory_limit(memory).stack_limit(1 << 20).stdout(Reader).build().unwrap();
        vm.set_time_limit(Some(if kind == ErrorKind::TimeLimit { SHORT } else { PATIENCE })).unwrap();
        let outcome = vm.eval::<()>(source);
        if outcome.as_ref().map_err(|it| it.kind()) != Err(kind) {
            escapes.push(format!("{name}: {outcome:?}"));
        }
        vm.set_time_limit(Some(PATIENCE)).unwrap();
        let next = vm.eval::<[usize; 2]>("$after = true; [Thread.list.size, Array.new(9999) { 'x' * 499 }.size]");
        assert_eq!(next.map_err(|it| it.to_string()), Ok([1, 9999]), "after {name}");
    }
    assert!(escapes.is_empty(), "{escapes:#?}");
}

macro_rules! runaways {
    ($($test:ident $limit:literal $kind:ident $tier:literal,)*) => {$(
        #[test]
        fn $test() {
            check_runaways($limit, ErrorKind::$kind, || tiers().into_iter().nth($tier).unwrap());
        }
    )*};
}

runaways! {
    time_ends_interpreted_runaways "time" TimeLimit 0,
    time_ends_compiled_runaways "time" TimeLimit 2,
    memory_ends_interpreted_runaways "memory" MemoryLimit 0,
    memory_ends_compiled_runaways "memory" MemoryLimit 2,
    stack_ends_interpreted_runaways "stack" StackLimit 0,
    stack_ends_compiled_runaways "stack" StackLimit 2,
}

/// `stop` interrupts the VM from the inside, so that a test knows where the halt begins.
fn define_stop(vm: &Vm) -> Result<()> {
    vm.define_function("stop", |vm, is_due: Option<bool>| {
        is_due.unwrap_or(true).then(|| vm.interrupt_handle().interrupt());
        vm.eval::<()>("1")
    })
}

#[test]
fn no_handler_of_the_script_runs_even_when_it_is_compiled() {
    each_tier(|vm| {
        define_stop(vm)?;
        let source = "def guarded(n) = begin; stop(n == 2000); raise 'usual'; rescue Exception; $rescued = n; ensure; $ensured = n; end
            (1..).each { guarded(it) }";
        let error = failure(vm, source);
        assert_eq!(error.kind(), ErrorKind::Interrupted);
        assert_eq!(error.backtrace()[..2], ["(eval):1:in 'Object#stop'", "(eval):1:in 'Object#guarded'"]);
        assert_eq!(vm.eval::<[i64; 2]>("[$rescued, $ensured]")?, [1999, 1999]);
        Ok(())
    });
}

#[test]
fn the_library_cleans_up_after_itself() {
    for builder in tiers() {
        let loader = |name: &str| Ok((name == "slow").then(|| "stop unless $again; LOADED = true".into()));
        let vm = builder.loader(loader).build().unwrap();
        define_stop(&vm).unwrap();
        let source = "$m, $n, $h = Mutex.new, Mutex.new, {a: 1}; $n.lock
            $m.synchronize { $h.each { Thread.handle_interrupt(Object => :never) { require 'slow' } } }";
        assert_eq!(failure(&vm, source).kind(), ErrorKind::Interrupted);
        let next = "$h[:b] = 2; $again = true; [$m.try_lock, $n.try_lock, require('slow'), LOADED, $!.nil?]";
        assert_eq!(vm.eval::<[bool; 5]>(next).unwrap(), [true; 5]);
    }
}

#[test]
fn a_host_function_cannot_swallow_a_limit() {
    each_tier(|vm| {
        let log = Log::default();
        let seen = log.clone();
        vm.define_function("ignore", move |vm, Block(block): Block| {
            seen.add(&format!("{:?}", vm.call_proc::<()>(&block, ()).unwrap_err().kind()));
            Ok(vm.eval::<()>("$ran = true").is_ok())
        })?;
        define_stop(vm)?;
        assert_eq!(failure(vm, "ignore { stop }; $ran = true").kind(), ErrorKind::Interrupted);
        assert_eq!((&*log.take(), vm.global::<bool>("$ran")?), ("Interrupted", false));
        Ok(())
    });
}

#[test]
fn another_thread_can_interrupt() {
    each_tier(|vm| {
        for source in ["ready; loop {}", "ready; sleep"] {
            let (handle, (sender, receiver)) = (vm.interrupt_handle(), std::sync::mpsc::channel());
            vm.define_function("ready", move |_, ()| sender.send(()).map_err(lazuli::Error::host))?;
            let thread = std::thread::spawn(move || receiver.recv().map(|()| handle.interrupt()));
            assert_eq!(failure(vm, source).kind(), ErrorKind::Interrupted);
            thread.join().unwrap().unwrap();
        }
        vm.interrupt_handle().interrupt();
        assert_eq!(failure(vm, "1").kind(), ErrorKind::Interrupted);
        vm.eval("1")
    });
}

#[test]
fn a_deadline_spans_calls_and_an_old_one_is_forgotten() -> Result<()> {
    let vm = Vm::new()?;
    vm.set_deadline(Some(Instant::now() + SHORT))?;
    let error = std::iter::repeat_with(|| vm.eval::<()>("1")).find_map(Result::err).unwrap();
    assert_eq!((error.kind(), failure(&vm, "1").kind()), (ErrorKind::TimeLimit, ErrorKind::TimeLimit));
    vm.set_deadline(Some(Instant::now() + SHORT))?;
    _ = vm.eval::<()>("1");
    vm.set_deadline(None)?;
    vm.eval("sleep 0.08")
}

#[test]
fn a_vm_whose_globals_fill_its_memory_can_let_go_of_them() -> Result<()> {
    let vm = Vm::builder().memory_limit(16 << 20).build()?;
    assert_eq!(failure(&vm, "$all = []; loop { $all << 'x' * 1000 }").kind(), ErrorKind::MemoryLimit);
    assert_eq!(vm.eval::<usize>("$all.clear; ('y' * 8_000_000).size")?, 8_000_000);
    Ok(())
}

#[test]
fn a_result_that_is_small_only_in_ruby_is_not_converted() -> Result<()> {
    let vm = Vm::builder().memory_limit(16 << 20).build()?;
    let shared: Value = vm.eval("[['x' * 100_000] * 10_000] * 10_000")?;
    assert_eq!(vm.convert::<Vec<Vec<String>>>(shared).unwrap_err().kind(), ErrorKind::MemoryLimit);
    Ok(())
}

/// In these encodings a needle's bytes can be at every other offset of a text, and never at the start of a character.
#[test]
fn time_ends_searches_that_keep_finding_halves_of_characters() -> Result<()> {
    let vm = Vm::new()?;
    vm.eval::<()>(
        r#"require 'strscan'
           $whole, $astride = ["\x83\x81", "\x81\x83"].map { it.dup.force_encoding('Shift_JIS') }
           $text, $needle = ["\0a" * 2_000_000, "a\0" * 1_000_000].map { it.force_encoding('UTF-16BE') }"#,
    )?;
    vm.set_time_limit(Some(SHORT))?;
    for source in [
        "($whole * 1_000_000).rindex($astride)",
        "($whole * 1_000_000).rstrip($whole)",
        "$text.index($needle)",
        "$text.split($needle)",
        "$text.lines($needle)",
        "StringScanner.new($text).exist?($needle)",
        "STDIN.binmode.set_encoding('UTF-16BE').ungetbyte($text); STDIN.gets($needle)",
    ] {
        assert_eq!(failure(&vm, source).kind(), ErrorKind::TimeLimit, "{source}");
    }
    Ok(())
}
