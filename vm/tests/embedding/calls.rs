//! From the host to Ruby: evaluation, calls, conversions and errors.

use std::collections::{BTreeMap, HashMap};

use lazuli::{Block, Bytes, ErrorKind, JitOptions, Keyword, Keywords, Rest, Result, Symbol, Value, Vm};

use crate::{assert_raises, each_tier, failure, scratch};

#[test]
fn a_script_compiled_once_runs_many_times() {
    each_tier(|vm| {
        let script =
            vm.compile("def twice(n) = n * 2\nlocal ||= 0\nlocal += 1\n$sum = twice($step) + local", "s.rb")?;
        (0..500).try_for_each(|step| {
            vm.set_global("$step", step)?;
            assert_eq!(vm.run::<i64>(&script)?, 2 * step + 1);
            Ok(())
        })
    });
}

#[test]
fn a_file_runs_under_its_own_name() -> Result<()> {
    let (vm, path) = (Vm::new()?, scratch("file").join("script.rb"));
    assert!(vm.eval_file::<()>(&path).unwrap_err().downcast_ref::<std::io::Error>().is_some());
    std::fs::write(&path, "__FILE__")?;
    assert_eq!(vm.eval_file::<String>(&path)?, path.to_string_lossy());
    Ok(())
}

#[test]
fn calls_pass_positionals_keywords_and_a_block() {
    each_tier(|vm| {
        vm.eval::<()>("def all(*a, **k) = [a, k, block_given? && yield(2)].inspect")?;
        let options = Keywords(BTreeMap::from([("y", 2)]));
        let args = (
            1,
            (),
            None::<i64>,
            Rest(vec![2, 3]),
            Keyword("x", "1"),
            options,
            Block(vm.eval::<Value>("proc { it + 1 }")?),
        );
        assert_eq!(vm.call_function::<String>("all", args)?, r#"[[1, nil, 2, 3], {x: "1", y: 2}, 3]"#);
        assert_eq!(vm.call_function::<String>("all", HashMap::from([(1, 2)]))?, "[[{1 => 2}], {}, false]");
        let many: Vec<i64> = vm.call_proc(&vm.eval("->(*all) { GC.start; all }")?, Rest((0..100).collect()))?;
        assert_eq!(many, (0..100).collect::<Vec<_>>());
        assert_eq!(vm.call_proc::<i64>(&vm.eval("3.method(:+)")?, 4)?, 7);
        Ok(())
    });
}

#[test]
fn values_survive_the_round_trip() -> Result<()> {
    let vm = Vm::new()?;
    macro_rules! check {
        ($($type:ty = $value:expr => $shown:literal,)*) => {$(
            assert_eq!(vm.call::<String>($value, "inspect", ())?, $shown);
            assert_eq!(vm.convert::<$type>($value)?, $value);
        )*};
    }
    check! {
        i64 = i64::MIN => "-9223372036854775808",
        u128 = u128::MAX => "340282366920938463463374607431768211455",
        f64 = 1e300 => "1.0e+300",
        char = 'é' => "\"é\"",
        Symbol = Symbol("a b".into()) => ":\"a b\"",
        Bytes = Bytes(vec![0, 255]) => "\"\\x00\\xFF\"",
        [Option<bool>; 2] = [Some(false), None] => "[false, nil]",
        BTreeMap<String, Vec<u8>> = BTreeMap::from([("k".to_string(), vec![1_u8])]) => "{\"k\" => [1]}",
    }
    assert_eq!(vm.eval::<String>("'é'.encode('UTF-16LE')")?, "é");
    Ok(())
}

#[test]
fn conversions_lose_nothing_silently() -> Result<()> {
    let vm = Vm::new()?;
    assert_eq!(vm.eval::<u8>("256").unwrap_err().class_name(), "RangeError");
    assert_eq!(vm.eval::<i64>("2 ** 63").unwrap_err().class_name(), "RangeError");
    assert_eq!(vm.eval::<i64>("1.5").unwrap_err().message(), "wrong argument type Float (expected Integer)");
    assert_eq!(vm.eval::<String>("\"\\xff\"").unwrap_err().class_name(), "EncodingError");
    assert_eq!(vm.eval::<[i64; 2]>("[1]").unwrap_err().message(), "expected 2 elements, not 1");
    Ok(())
}

#[test]
fn constants_and_globals_go_both_ways() -> Result<()> {
    let vm = Vm::new()?;
    vm.set_constant("A::B::LIMIT", 3)?;
    vm.eval::<()>("A::TWICE = A::B::LIMIT * 2; $name = 'x'")?;
    assert_eq!((vm.constant::<i64>("A::TWICE")?, vm.global::<String>("$name")?), (6, "x".into()));
    assert_eq!(vm.constant::<()>("A::NONE").unwrap_err().message(), "uninitialized constant A::NONE");
    assert_eq!(vm.set_constant("lower", 1).unwrap_err().class_name(), "NameError");
    assert_eq!(vm.set_global("bare", 1).unwrap_err().class_name(), "NameError");
    Ok(())
}

#[test]
fn an_error_has_class_message_backtrace_and_exception() {
    each_tier(|vm| {
        let source = "class Odd < StandardError\n  def message = 'custom'\nend\ndef fail_now = raise(Odd)\nfail_now";
        let error = vm.run::<()>(&vm.compile(source, "odd.rb")?).unwrap_err();
        assert_eq!((error.kind(), error.class_name(), error.message()), (ErrorKind::Exception, "Odd", "custom"));
        assert_eq!(error.backtrace(), ["odd.rb:4:in 'Object#fail_now'", "odd.rb:5:in '<main>'"]);
        assert!(vm.call::<bool>(error.exception().unwrap(), "is_a?", vm.constant::<Value>("Odd")?)?);
        assert_eq!(failure(vm, "raise IOError, 'x', ['there:1']").backtrace(), ["there:1"]);
        assert_raises(vm, "throw :away", "UncaughtThrowError", "uncaught throw :away");
        assert_eq!(failure(vm, "def deep = deep + 1; deep").kind(), ErrorKind::StackLimit);
        assert!(vm.eval::<Value>("$!")?.is_nil());
        Ok(())
    });
}

#[test]
fn a_handle_works_only_in_its_own_vm() -> Result<()> {
    let (one, other) = (Vm::new()?, Vm::new()?);
    let (text, script) = (one.eval::<Value>("'text'")?, one.compile("1", "one.rb")?);
    assert_eq!(other.call::<()>(&text, "size", ()).unwrap_err().kind(), ErrorKind::Foreign);
    assert_eq!(other.run::<()>(&script).unwrap_err().kind(), ErrorKind::Foreign);
    drop(one);
    assert_eq!(other.set_global("$text", [text]).unwrap_err().kind(), ErrorKind::Foreign);
    Ok(())
}

#[test]
fn handles_keep_their_values_alive() -> Result<()> {
    let vm = Vm::new()?;
    let handles = (0..2000).map(|it| vm.convert::<Value>(Symbol(format!("name{it}")))).collect::<Result<Vec<_>>>()?;
    let texts = handles.iter().map(|it| vm.call::<Value>(it, "to_s", ())).collect::<Result<Vec<_>>>()?;
    vm.eval::<()>("3.times { 10_000.times { 'garbage' * 20 }; GC.start }")?;
    for (index, pair) in handles.iter().zip(&texts).enumerate() {
        assert_eq!(vm.convert::<[String; 2]>([pair.0, pair.1])?, [format!("name{index}"), format!("name{index}")]);
    }
    Ok(())
}

#[test]
fn vms_run_in_parallel_and_move_between_threads() -> Result<()> {
    let start = |seed: i64| {
        let vm = Vm::new()?;
        vm.set_global("$seed", seed)?;
        vm.eval::<()>("$numbers = Enumerator.produce($seed) { it + 1 }; $numbers.next")?;
        let work = move || (vm.eval::<i64>("20_000.times { $numbers.next.to_s =~ /1+/ }; $numbers.next"), vm);
        Ok(std::thread::Builder::new().stack_size(64 << 10).spawn(work)?)
    };
    for (seed, thread) in (0..4).map(start).collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
        let (result, vm) = thread.join().unwrap();
        assert_eq!((result?, vm.eval::<i64>("$numbers.next")?), (seed as i64 + 20_001, seed as i64 + 20_002));
    }
    Ok(())
}

#[test]
fn the_jit_takes_options_and_counts() -> Result<()> {
    let inlined = |disable: &[&str]| {
        let mut options = JitOptions::default();
        (options.threads, options.stats, options.disable) =
            (0, true, disable.iter().map(|it| it.to_string()).collect());
        let vm = Vm::builder().jit(options).build()?;
        vm.eval::<()>("def one = 1; n = 0; n += one while n < 5000")?;
        Result::<u64>::Ok(vm.jit_counters()["num_send_iseq_inline"])
    };
    assert!(inlined(&[])? > 1000 && inlined(&["inline"])? == 0);
    assert_eq!(inlined(&["nothing"]).unwrap_err().class_name(), "ArgumentError");
    let mut options = JitOptions::default();
    options.opt_level = 4;
    assert_eq!(Vm::builder().jit(options).build().unwrap_err().message(), "the JIT's opt_level must be in 0..=3");
    Ok(())
}
