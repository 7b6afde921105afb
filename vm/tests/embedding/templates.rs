//! VMs that start from a template behave as if they had loaded its Ruby themselves, and share nothing.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use lazuli::{Builder, ErrorKind, Grant, Result, Template, Vm};

use crate::{Log, scratch, tiers};

const SHOP: &str = r#"
    %w[json yaml date erb bigdecimal time].each { require it }
    module Shop
      STOCK = { "tea" => +"green" }
      TICKET = rand(2**62)
      def self.pattern(word) = /#{word}/o
      def self.motto = "fresh"
      def self.receipt(text)
        order = YAML.safe_load(text)
        line = ERB.new("<%= price.to_s('F') %> on <%= day %>")
          .result_with_hash(price: BigDecimal(order["price"]) * 3, day: Date.parse(order["day"]) + 1)
        JSON.generate([line, Time.iso8601("2026-03-01T12:00:00Z").hour])
      end
    end
    $visits = 0
"#;

fn shop() -> Result<Template> {
    Vm::new()?.prepare(|vm| vm.eval(SHOP))
}

fn warm(builder: Builder, template: &Template) -> Result<Vm> {
    let vm = builder.build()?;
    vm.warm_up(template).map(|()| vm)
}

fn check_receipts(vm: &Vm, count: usize) -> Result<()> {
    let source = format!(r#"Array.new({count}) {{ Shop.receipt("price: '19.99'\nday: '2026-03-01'") }}.uniq"#);
    assert_eq!(vm.eval::<Vec<String>>(&source)?, [r#"["59.97 on 2026-03-02",12]"#]);
    Ok(())
}

#[test]
fn a_template_serves_every_tier_on_several_threads() -> Result<()> {
    let template = &shop()?;
    std::thread::scope(|threads| {
        let serve = |builder| threads.spawn(move || check_receipts(&warm(builder, template)?, 10));
        tiers().map(serve).into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    check_receipts(&warm(Vm::builder().gc_stress(2000), template)?, 1)
}

#[test]
fn a_warm_vm_has_all_that_a_cold_one_has() -> Result<()> {
    let inventory = r#"
        modules = ObjectSpace.each_object(Module).select(&:name).sort_by(&:name)
        $LOADED_FEATURES + modules.map do |owner|
          methods = [owner, owner.singleton_class].flat_map do |side|
            (side.instance_methods(false) + side.private_instance_methods(false)).map { side.instance_method(it) }
          end
          signatures = methods.map { [it.name, it.parameters, it.source_location] }
          [owner.ancestors.map(&:name), owner.constants(false), signatures].inspect
        end
    "#;
    let cold = Vm::new()?;
    cold.eval::<()>(SHOP)?;
    assert_eq!(warm(Vm::builder(), &shop()?)?.eval::<Vec<String>>(inventory)?, cold.eval::<Vec<String>>(inventory)?);
    Ok(())
}

#[test]
fn no_tenant_sees_what_another_has_changed() -> Result<()> {
    let first = Vm::new()?;
    let template = first.prepare(|vm| vm.eval(SHOP))?;
    let (before, vandal) = (warm(Vm::builder(), &template)?, warm(Vm::builder(), &template)?);
    for vm in [&first, &vandal] {
        vm.eval::<()>(
            "Shop::STOCK['tea'] << 'ish'; Shop.pattern('theirs'); Shop.motto << '!'; $visits += 1
             def JSON.generate(*) = 'taken'; Date.undef_method(:+)
             Psych.load_tags['!x'] = 'Shop'; BigDecimal.limit(1); Object.send(:remove_const, :ERB)
             class Integer; def *(_) = 0; end",
        )?;
    }
    for vm in [before, warm(Vm::builder(), &template)?] {
        let seen = "[Shop::STOCK, Shop.pattern('mine'), Shop.motto, $visits, Psych.load_tags, 6 * 7].inspect";
        assert_eq!(vm.eval::<String>(seen)?, r#"[{"tea" => "green"}, /mine/, "fresh", 0, {}, 42]"#);
        check_receipts(&vm, 1)?;
    }
    Ok(())
}

#[test]
fn each_vm_has_its_own_hash_seed_and_random_state() -> Result<()> {
    let template = shop()?;
    let vms = (0..4).map(|_| warm(Vm::builder(), &template)).collect::<Result<Vec<_>>>()?;
    for source in ["'key'.hash", ":key.hash", "Shop::TICKET", "rand(2**62)"] {
        let answers = vms.iter().map(|vm| vm.eval(source)).collect::<Result<HashSet<i64>>>()?;
        assert_eq!(answers.len(), vms.len(), "{source}");
    }
    Ok(())
}

#[test]
fn a_source_that_has_changed_is_compiled_again() -> Result<()> {
    let with_rate = |rate: i64| Vm::builder().loader(move |name| Ok((name == "tax").then(|| format!("RATE = {rate}"))));
    let template = with_rate(10).build()?.prepare(|vm| vm.eval("require 'tax'"))?;
    for rate in [10, 20, 10] {
        assert_eq!(warm(with_rate(rate), &template)?.constant::<i64>("RATE")?, rate);
    }
    Ok(())
}

#[test]
fn the_setup_has_only_the_grants_and_limits_of_each_vm() -> Result<()> {
    let file = scratch("templates").join("secret.rb");
    std::fs::write(&file, "SECRET = 'x' * 20_000_000; sleep 0.05")?;
    let trusted = || Vm::builder().grant(Grant::Files);
    let template = trusted().build()?.prepare(move |vm| vm.call_function("require", file.to_str()))?;
    assert_eq!(warm(trusted(), &template)?.eval::<usize>("SECRET.size")?, 20_000_000);
    assert_eq!(warm(Vm::builder(), &template).unwrap_err().class_name(), "LoadError");
    assert_eq!(warm(trusted().memory_limit(8 << 20), &template).unwrap_err().kind(), ErrorKind::MemoryLimit);
    let hurried = trusted().time_limit(Duration::from_millis(10));
    assert_eq!(warm(hurried, &template).unwrap_err().kind(), ErrorKind::TimeLimit);
    Ok(())
}

#[test]
fn each_vm_gets_the_warnings_of_its_sources() -> Result<()> {
    let log = Log::default();
    let template = Vm::builder().stderr(log.clone()).build()?.prepare(|vm| vm.eval("{ a: 1, a: 2 }"))?;
    let warning = log.take();
    assert!(warning.contains("key :a is duplicated"), "{warning}");
    warm(Vm::builder().stderr(log.clone()), &template)?;
    assert_eq!(log.take(), warning);
    Ok(())
}

#[test]
fn a_flip_flop_of_the_template_is_not_that_of_a_later_eval() -> Result<()> {
    let vm = Vm::new()?;
    (0..5).try_for_each(|_| vm.eval::<()>("nil"))?;
    let template = vm.prepare(|vm| vm.eval("on, off = true, false; $on = (on..off) ? 1 : 0; $scope = binding"))?;
    let vm = warm(Vm::builder(), &template)?;
    assert_eq!(vm.eval::<i64>("$on + 10.times.sum { $scope.eval('(off..off) ? 1 : 0') }")?, 1);
    Ok(())
}

#[test]
fn a_setup_that_fails_leaves_the_vm_usable() -> Result<()> {
    let vm = Vm::new()?;
    assert_eq!(vm.prepare(|vm| vm.eval("def")).unwrap_err().kind(), ErrorKind::Syntax);
    assert!(catch_unwind(AssertUnwindSafe(|| vm.prepare(|_| panic!("in the setup")))).is_err());
    let template = vm.prepare(|vm| vm.eval("ANSWER = 42"))?;
    assert_eq!(warm(Vm::builder(), &template)?.constant::<i64>("ANSWER")?, 42);
    Ok(())
}
