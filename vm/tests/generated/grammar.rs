//! The shapes of generated programs, as templates in which `` `name` `` stands for one of that rule's choices.
//!
//! Every method has the same locals: the round `n`, Integers `a b c`, Floats `x y`, anything in `u v`, boxes `o q`,
//! Arrays of Integers `r t`, a String `s` and a Proc `f`. Programs end because each loop has a counter of its own,
//! a method calls only earlier ones, no Proc calls `f`, and whatever is stored has a bounded size.
//!
//! These names are special:
//! - `#` is a number of the template's own, for fresh variables, and `index` is a counter of an enclosing loop.
//! - `loop`, `block` and `proc` are a `body` with that around it, which decides the jumps that it may have.
//! - `earlier` is an earlier method.

/// The first choice is the simplest, and holds no rule that leads back to this one.
pub struct Rule {
    pub name: &'static str,
    /// How many of the first choices are taken where the program is too deep already.
    pub leaves: usize,
    pub choices: &'static [&'static str],
}

macro_rules! rules {
    ($($name:ident: $($leaf:literal),+ $(; $($choice:literal),+)?.)*) => {
        pub const RULES: &[Rule] = &[$(Rule {
            name: stringify!($name),
            leaves: [$($leaf),+].len(),
            choices: &[$($leaf,)+ $($($choice),+)?],
        }),*];
    };
}

pub const LOCALS: &str = "o = `second_box`\nb = `small`\nc = n\nx = 1.5\ny = n * 0.25\nv = nil\nq = `fresh_box`\nr = [a, 2, n]\n\
    t = `fresh_list`\ns = +\"abcdefgh\"\nf = `first_proc`\n";
pub const FIRST_METHOD: &str = "`statement`\n`repetition`\n`body`\n`result`";
pub const LATER_METHOD: &str = "`statement`\n2.times { |i`#`| `delegation` }\n`statement`\n`result`";

pub const START: &str = "`earlier`(n, `argument`, `oddity`, `first_box`) { |k| k + n }";

/// A program favours the templates that contain one of its theme's words.
pub const THEMES: &[&[&str]] = &[
    &[],
    &["box_variable", "Box.new", "o, q", ".link", ".equal?", "`assignment`", "if `test`\n"],
    &["list_variable", "[`kept`", "r, t", "`list`[", ".equal?", "`assignment`", "if `test`\n"],
    &["`float", "`number`", "`assignment`"],
    &["`jump`", "`control`", "ensure", "int_variable"],
    &["any_variable", "[`any`", ".item", "Box.new", "`assignment`", "if `test`\n"],
    &["`surprise`", "`call`", "f.", "`proc`"],
    &["`loop`", "int_variable", "`edge`", "`assignment`"],
    &["`closure`", "g`#`", "`call`", "`control`", "adder"],
    &["measure", "advance", "record(", "`call`", "Box.new", "`table`", "plus"],
    &["`text`", "Fiber", "Thread", "`control`"],
];

rules! {
    argument: "n", "n - 20", "(`late` ? `edge` : n)", "(`late` ? `edge` : -n)", "MAX - 50 + n", "MIN + 50 - n".
    oddity: "n", "nil", "n * 0.5", "(`late` ? ODDITIES[n % 10] : n)", "(`late` ? FLOATS[n % 13] : 1.5)", "(`late` ? n : 0.5)".
    first_box: "Box.new(n)", "@box", "(`late` ? Crate.new(n) : Box.new(n))".
    first_proc: "IDENTITY", "IDENTITY", "IDENTITY", "proc { |k| b += 1; k }", "->(k) { k + c }".
    result: "[a, b, c, x, y, u, v, o, q, r, t, s]", "[a, b, c, x, y]", "[o, q, r, t]", "[a, b, x, u, v, q.count, r[0]]",
        "a + b + c", "`late` ? [a, b, c, x, y, u, v, o, q, r, t, s] : b", "`any`".
    late: "n > 40", "(n == 45)", "n > 55", "(n % 16 == 15)", "n > 30 && n.odd?", "(n > 20 && `index` == 2)", "n > 12".
    small: "1", "0", "2", "3", "-1", "-3", "5", "7", "8", "63", "255", "-256", "1000".
    edge: "MAX", "MIN", "EDGES[n % 18]", "EDGES[n % 18]", "(MAX - 1)", "(MIN + 1)", "2147483648", "4611686018427387904", "0", "-1".
    divisor: "3", "2", "-2", "-7", "8", "1", "-1", "1024", "(`int_variable` | 1)"; "`int`", "`edge`".
    distance: "1", "0", "2", "8", "31", "32", "60", "61", "62", "63", "64", "-1", "-62", "(n - 5)", "(`int_variable` & 63)",
        "(`int_variable` % 70 - 4)".
    position: "0", "1", "-1", "`index`", "(`int_variable` & 1)", "(`int_variable` % 2)", "(`late` ? `stray` : 1)".
    stray: "2", "3", "-3", "-9", "8", "1.9", "o", "q", "Trigger.new { b += 1 }", "Trigger.new { s << \"zz\"; r << 4 }".
    count: "2", "3", "4", "(n % 4)", "(n & 1)", "LIMIT", "5".
    int_variable: "a", "b", "c".
    float_variable: "x", "y".
    any_variable: "u", "v".
    box_variable: "o", "q", "q".
    list_variable: "r", "t".
    order: "<", "<=", ">", ">=", "==", "!=".
    linear: "+", "-", "&", "|", "^".
    arithmetic: "+", "-", "*", "/".

    int: "1", "a", "b", "c", "n", "`index`", "`index`", "`small`", "`box_variable`.count", "`list_variable`[0]", "@total";
        "`edge`", "(`late` ? `edge` : `int`)", "(`int` + `int`)", "(`int` - `int`)", "(`int` * `int`)", "(`int` `linear` `int`)",
        "(`int` & `small`)", "(`int` * `small`)", "(`int` / `divisor`)", "(`int` % `divisor`)", "(`int` << `distance`)",
        "(`int` >> `distance`)", "(-(`int`))", "(~(`int`))", "(`int`).`int_method`", "(`int`)[`distance`]", "(`int` <=> `int`)",
        "(`test` ? `int` : `int`)", "[`int`, `int`].`extreme`", "(`int_variable` = `kept`)", "`call`", "`call`",
        "`box`.count", "`list`.size", "(`list`[`position`] || 0)", "(`list`.`end` || 0)", "(s.getbyte(`position`) || 0)",
        "s.bytesize", "(`float`).clamp(-1e19, 1e19).`rounding`", "(y.finite? ? y.`rounding` % MAX : 0)", "(Integer === u ? u : 0)",
        "(`int`).`division`(`divisor`)", "((`int`) ** 2)", "LIMIT", "`list`.sum",
        "(case `int` when 0 then `int` when 1, 2 then `int` when 3..9 then 4 else `int` end)",
        "(case `any` when Integer then 1 when Float then 2 when nil then 3 when Box then 4 else 5 end)".
    int_method: "abs", "succ", "pred", "bit_length", "to_i", "itself".
    division: "div", "modulo", "remainder".
    rounding: "to_i", "floor", "ceil", "round".
    extreme: "min", "max".
    end: "first", "last".
    call: "tunable(a)", "f.call(`int`)", "f.(b)", "(block_given? ? yield(`int`) : 0)";
        "same(`int`)", "tunable(`int`)", "optional(`int`)", "optional(`int`, `int`)", "keywords(`int`, minus: `int`)",
        "keywords(`int`, minus: `int`, plus: `int`)", "gather(`int`, `int`, `int`)", "gather(1, *`list`, `int`)",
        "optional(*[`int`, `int`])", "options(plus: `int`)", "forward(`int`, plus: `int`)", "keywords(1, **{ plus: `int` })",
        "descend(`count`, `int`)", "`box`.bump", "`box`.bump(`small`)", "`box`.weight", "`box`.weight(offset: `int`)",
        "`box`.visit { |k`#`, _| k`#` + `int` }", "once { `int` }", "maybe(`int`)", "maybe(`int`) { it + b }",
        "send(:tunable, `int`)", "twice(`int`, &:succ)", "`list`.inject(0) { |m`#`, k`#`| m`#` + k`#` + `int` }",
        "Pair.new(`int`, `any`).left", "{ a: `int`, b: 2 }[:a]", "`closure`.(`int`)", "apply(`closure`, `int`)",
        "twice(`int`, &`closure`)", "measure(`box`, `list`)", "measure(q, t)", "advance(`box_variable`, `any`, `late`)",
        "record(`list_variable`, `table`, `late`)", "relabel(**`table`)", "defaults(`int`, plus: `int`)", "defaults(1, `table`)",
        "`table`.fetch(:minus) { `int` }", "(Pair.new(`kept`, v) in { left: 0.. } and 1 or 2)", "Pair.new(`int`, 2).to_a[0]",
        "`text`.size", "(`text`.index(/[b-dé]/) || 0)", "(`text` =~ /(\\w)(\\d)?/ ? $1.ord + $~.end(0) : 0)", "`text`.sum".
    closure: "IDENTITY", "adder(b)"; "->(k`#`) { k`#` + `int` }", "lambda { |k`#`| return 1 if `test`; k`#` }",
        "proc { |k`#`| b = fit(k`#` + `int`) }", "adder(`kept`)".
    table: "{ plus: 1 }", "{ plus: a, minus: b }"; "{ minus: `kept`, plus: `kept` }", "(`test` ? `table` : `table`)",
        "{ **`table`, plus: `kept` }".
    text: "s", "\"b1\""; "\"#{`kept`}é\"", "(`text` + `text`)", "`text`.b", "`text`.dup.force_encoding(\"ISO-8859-1\")",
        "`text`.gsub(/\\d/) { (b += 1).to_s[-1] }", "(`text`[`count`, 2] || \"\")", "(`test` ? `text` : `text`)".
    kept: "1", "`index`", "`int_variable`"; "fit(`int`)", "fit(`int`)", "(`int` & 0xffff)", "(`int` % 1009)", "(`int` & MAX)",
        "(`int_variable` `linear` `small`)", "(`int_variable` `linear` `int_variable`)".
    float: "1.5", "x", "y", "x", "0.0", "-0.25", "(`late` ? FLOATS[n % 13] : y)";
        "(`float` `arithmetic` `float`)", "(`float` `arithmetic` `float`)", "(`float` `arithmetic` `int`)",
        "(`int` `arithmetic` `float`)", "(`int`).to_f", "(-(`float`))", "(`float`).abs", "Math.sqrt((`float`).abs)",
        "(`float` % `divisor`)", "(`test` ? `float` : `float`)", "same(`float`)", "((`float`) ** 2)", "(`int`).fdiv(3)", "1e300",
        "(Float === u ? u : x)".
    number: "a", "x"; "`int`", "`float`", "(`test` ? `int` : `float`)", "(Numeric === u ? u : 1)".
    test: "true", "`late`", "`late`", "n.even?", "(`index` == 1)", "u", "a > b";
        "(`int` `order` `int`)", "(`int` `order` `int`)", "(`int_variable` `order` `small`)", "(`float` `order` `float`)",
        "(`number` `order` `number`)", "!(`test`)", "(`test` && `test`)", "(`test` || `test`)", "(`int`).`predicate`",
        "(`any`).nil?", "(`any`).is_a?(`class`)", "`box`.equal?(`box`)", "(`box` == `box`)", "`list`.equal?(`list`)",
        "`list`.empty?", "(`float`).nan?", "(`any` == `scalar`)", "`box`.frozen?", "(`any`).respond_to?(:bump)".
    predicate: "zero?", "even?", "odd?", "positive?", "negative?".
    class: "Integer", "Float", "Numeric", "Box", "Crate", "Array", "NilClass", "Comparable".
    scalar: "nil", "1", "1.0", ":name", "true", "false", "n".
    any: "nil", "u", "v", "`scalar`", "`box_variable`", "`list_variable`", "@kept";
        "`kept`", "`float`", "`test`", "`box`", "`list`", "`box`.item", "`box`.link", "`box`.extra", "[`any`, `any`]",
        "(`test` ? `any` : `any`)", "(`any` || `any`)", "(`any` && `any`)", "`list`[`position`]", "s.byteslice(`position`, `count`)",
        "s.byteslice(`position`)", "s.byteslice(1..`small`)", "(Numeric === u ? u `arithmetic` 2 : u)", "(`number` <=> `number`)",
        "`box`.link&.count", "Pair.new(`any`, `any`)", "\"#{`int`}:#{`float`}\"", "(`int`).divmod(`divisor`)".
    second_box: "o", "Box.new(n)".
    fresh_box: "Box.new(1)", "Box.new(n, x)", "Crate.new(b)", "o".
    box: "o", "q", "q", "@box"; "Box.new(`kept`)", "Box.new(`kept`, `any`)", "Crate.new(`kept`)", "(`test` ? `box` : `box`)",
        "(`box` + `box`)", "same(`box`)", "(`box`.link || q)", "(Box === v ? v : q)", "`box`.dup".
    fresh_list: "[1, 2]", "[b, c]", "r", "[n]".
    list: "r", "t"; "[`kept`, `kept`]", "[`kept`]", "[`kept`, `kept`, `kept`]", "(`test` ? `list` : `list`)", "@list",
        "both(`kept`, `kept`)", "listed(`kept`, `kept`)", "`list`.first(3).map { |k`#`| k`#` ^ `kept` }", "same(`list`)",
        "Array.new(2) { |k`#`| k`#` + `kept` }".

    body: "`statement`"; "`statement`\n`statement`", "`statement`\n`statement`\n`statement`", "`statement`\n`statement`\n`statement`\n`statement`".
    statement: "nil", "`assignment`", "`assignment`", "`assignment`", "`effect`", "`effect`", "`jump` if `test`",
        "(`surprise`) if `late`";
        "`assignment`", "`effect`", "`repetition`", "`repetition`", "`repetition`", "`control`", "`control`",
        "if `test`\n`body`\nelse\n`body`\nend", "if `test`\n`body`\nend".
    assignment: "a += 1", "`int_variable` = `kept`", "`int_variable` = `kept`", "`int_variable` `linear`= `small`",
        "`float_variable` = `float`", "`float_variable` += `float`", "`any_variable` = `any`", "`any_variable` ||= `any`",
        "`box_variable` = `box`", "`box_variable` = `box`", "`list_variable` = `list`", "a, b = b, `kept`", "o, q = q, o",
        "r, t = t, r", "u, v = `any`", "b, c = both(`kept`, `kept`)", "u, *t = `kept`, `kept`, `kept`", "x, y = y, `float`".
    effect: "mix(a)", "mix(`int`)", "mix(`int`)", "note(`any`)", "note(`float`)", "`box`.count = `kept`", "`box_variable`.count += 1",
        "`box`.item = `any`", "`box`.link = `box`", "`box_variable`.extra = `any`", "`box`.swap(`box`)", "`list`[`position`] = `kept`",
        "`list_variable`[0] = `kept`", "`list_variable` << `kept` if r.size + t.size < 12", "t.pop if t.size > 2", "@total = `kept`",
        "@kept = `any`", "s.setbyte(`position`, `int` & 511)", "s << (`int` & 127)", "mix(`call`)".
    repetition: "`effect`";
        "i`#` = 0\nwhile i`#` < `count`\ni`#` += 1\n`loop`\nend", "i`#` = -1\nwhile (i`#` += 1) < `count`\n`loop`\nend",
        "i`#` = `count`\nuntil i`#` <= 0\ni`#` -= 1\n`loop`\nend", "i`#` = 0\nbegin\ni`#` += 1\n`loop`\nend while i`#` < `count`",
        "i`#` = 0\nwhile i`#` < (n == 1 ? 40 : 2)\ni`#` += 1\n`loop`\nend",
        "`count`.times do |i`#`|\n`block`\nend", "v = `count`.times do |i`#`|\n`block`\nend", "[0, 1, 2].each do |i`#`|\n`block`\nend",
        "v = [1, 2].map do |i`#`|\n`block`\n`any`\nend", "(0..`count`).each do |i`#`|\n`block`\nend",
        "1.upto(`count`) do |i`#`|\n`block`\nend", "4.step(0, -2) do |i`#`|\n`block`\nend", "for i`#` in 0...`count`\n`block`\nend",
        "[`any`, `any`].each_with_index do |k`#`, i`#`|\nv = k`#`\n`block`\nend", "[[0, a], [1, x]].each do |i`#`, k`#`|\nu = k`#`\n`block`\nend",
        "i`#` = 0\nloop do\nbreak if (i`#` += 1) > `count`\n`block`\nend", "v = twice(0) do |i`#`|\n`block`\nend",
        "relay(1) do |i`#`|\n`block`\nend", "guarded do |i`#` = 1|\n`block`\nend".
    control: "`assignment`";
        "begin\n`body`\nensure\n`effect`\nend", "begin\n`body`\nraise \"stop\" if `test`\n`body`\nrescue StandardError\n`body`\nend",
        "begin\n`body`\nrescue ZeroDivisionError, FrozenError, TypeError, IndexError\n`assignment`\nelse\n`effect`\nensure\n`assignment`\nend",
        "k`#` = 0\nbegin\nk`#` += 1\n`body`\nraise IOError if k`#` < 3 && `test`\nrescue IOError\nretry\nend",
        "v = catch(:out) do\n`assignment`\nonce { throw :out, `any` if `test` }\n`assignment`\nend",
        "f = lambda do |k`#`; i`#`|\ni`#` = 1\n`proc`\nk`#`\nend", "f = capture do |k`#`; i`#`|\ni`#` = 2\n`proc`\nb\nend",
        "g`#` = `closure`\n`body`\nb = fit(g`#`.(b))\n`statement`\n@kept = g`#` if `late`",
        "g`#` = [`closure`, q]\n`body`\nmix(g`#`[0].(1))\n@kept = g`#` if `late`",
        "h`#` = `table`\n`body`\nh`#`[:plus] = `kept` if `test`\nrecord(t, h`#`, false)\nmix(keywords(1, **h`#`))\nnote(h`#`) if `late`",
        "g`#` = Fiber.new do |k`#`|\n`assignment`\nFiber.yield(`any`)\n`effect`\nend\nv = g`#`.resume\n`assignment`\ng`#`.resume if `test`",
        "(g`#` = Thread.new do\nThread.current.report_on_exception = false\n`assignment`\n`kept`\nend\nmix(g`#`.value)) if n % 8 == 7",
        "guarded do\nLOCK.synchronize do\n`effect`\nreturn `any` if `test`\nbreak if `test`\nend\nbreak if `test`\n`assignment`\nend",
        "case [`any`, `kept`]\nin [Integer => k`#`, _] then mix(k`#`)\nin [_, 0..9] then `assignment`\nelse `effect`\nend".
    delegation: "v = `earlier`(n, `kept`, `any`, `box`)", "note(`earlier`(n, a, u, o) { |k`#`| `assignment`; k`#` })",
        "v = `earlier`(n, a, u, q) { |k`#`| break if `test`; k`#` }", "v = `earlier`(n, b, x, o) { |k`#`| return k`#` if `late`; 1 }".
    surprise: "@kept = q", "@kept = [r, t, o]", "@box = `box`.dup", "`box_variable`.freeze", "`list_variable`.freeze", "s.freeze",
        "binding.local_variable_set(:`int_variable`, `edge`)", "note(binding.local_variable_get(:q))", "poke(proc {}, `edge`)",
        "eval(\"c += 1\")", "Driver.class_eval { def tunable(number) = number - `small` }", "def self.same(value) = (@total += 1; value)",
        "Box.class_eval { def bump(by = 3) = @count -= by }", "def q.count = 9", "Box.class_eval { def count = @count + 1 }",
        "q.instance_variable_set(:\"@more#{n % 9}\", 1)", "Object.send(:remove_const, :LIMIT); Object.const_set(:LIMIT, n % 3)",
        "Integer.class_eval { def abs = 5 }", "Float.class_eval { def -(other) = 0.5 }", "Array.class_eval { def empty? = true }",
        "s = s.dup << \"é\"", "a = `edge`", "x = FLOATS[n % 13]", "u = ODDITIES[n % 10]", "mix(a + Trigger.new { c += 1 })",
        "note(caller(0, 2).map { it[/\\d+:in.*/] })", "raise ArgumentError", "GC.start if n % 8 == 7", "@list = [a, b]".
    jump: "return b", "return `any`", "next", "break", "next", "break", "next `any`", "break `any`".
}
