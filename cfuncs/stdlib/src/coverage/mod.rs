//! `coverage`: hands the counters of `lazuli_interp::coverage` to the Ruby half, which lays the results out.

use lazuli_interp::compile::{Options, Plan, Site, Span};
use lazuli_interp::coverage::{Counter, Coverage, Modes};
use lazuli_interp::{Array, Cx, IntoValue, Result, Str, Value, methods};

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_builtins(Counters::METHODS);
    Ok(())
}

/// Its kind, its count and its rank, then a line, or a choice and an arm, or a method.
fn describe(cx: &Cx, site: &Site, counter: Counter) -> Array {
    let named = |name: &[u8], span: &Span| {
        let name = cx.intern(&String::from_utf8_lossy(name)).value();
        cx.array_from([name].into_iter().chain(span.map(Value::fixnum))).value()
    };
    let (kind, first, second) = match site {
        Site::Line(line) => ("line", line.into_value(cx), Value::NIL),
        Site::Branch { choice, arm } => {
            ("branch", named(choice.0.as_bytes(), &choice.1), named(arm.0.as_bytes(), &arm.1))
        }
        Site::Method { name, span } => ("method", named(name, span), Value::NIL),
    };
    cx.array(&[cx.intern(kind).value(), counter.count.into_value(cx), counter.rank.into_value(cx), first, second])
}

#[methods("Kernel")]
impl Counters {
    #[method(primitive)]
    fn coverage_set_up(cx: &Cx, _: Value, lines: bool, branches: bool, methods: bool, eval: bool) {
        cx.state::<Coverage>().reset(Some(Modes { lines, branches, methods, eval }));
    }

    #[method(primitive)]
    fn coverage_stop(cx: &Cx, _: Value) {
        cx.state::<Coverage>().reset(None);
    }

    #[method(primitive)]
    fn coverage_run(cx: &Cx, _: Value, runs: bool) {
        cx.state::<Coverage>().is_running.set(runs);
    }

    /// The ranks stay, so that a line is reached for the first time only once.
    #[method(primitive)]
    fn coverage_clear(cx: &Cx, _: Value) {
        cx.state::<Coverage>().counters.borrow_mut().iter_mut().for_each(|counter| counter.count = 0);
    }

    /// For each text: its path, whether it is an `eval`, its last line and its sites.
    #[method(primitive)]
    fn coverage_units(cx: &Cx, _: Value) -> Array {
        let coverage = cx.state::<Coverage>();
        let (units, counters) = (coverage.units.borrow(), coverage.counters.borrow());
        let mut counters = counters.iter();
        cx.array_from(units.iter().map(|unit| {
            let sites =
                cx.array_from(unit.sites.iter().zip(&mut counters).map(|(site, &counter)| describe(cx, site, counter)));
            cx.array(&[
                cx.string(&unit.path).value(),
                Value::bool(unit.is_eval),
                unit.last_line.into_value(cx),
                sites.value(),
            ])
        }))
    }

    /// The lines of a text that would be counted.
    #[method(primitive)]
    fn coverage_lines(cx: &mut Cx, _: Value, text: Str, path: Str) -> Result<Vec<i32>> {
        let modes = Modes { lines: true, branches: false, methods: false, eval: false };
        let path = path.lossy();
        let options = Options { coverage: Some(Plan { modes, first_number: 0 }), ..Options::new(&path) };
        let sites = cx.compile(&text.snapshot(cx), options)?.sites;
        Ok(sites.iter().filter_map(|site| if let Site::Line(line) = site { Some(*line) } else { None }).collect())
    }
}
