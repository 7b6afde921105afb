//! What every program may have: variables, small numbers, boxes and lists.

rules! {
    argument: "n", "n - 20", "either(`late`, `edge`, n)", "either(`late`, `edge`, -n)", "MAX - 40 + n", "MIN + 40 - n".
    oddity: "n", "nil", "n * 0.5", "either(`late`, ODDITIES[n % 10], n)", "either(`late`, FLOATS[n % 13], 1.5)", "either(`late`, n, 0.5)".
    first_box: "Box.new(n)", "@box", "either(`late`, Crate.new(n), Box.new(n))".
    first_proc: "IDENTITY", "IDENTITY", "proc { |k| b += 1; k }", "->(k) { k + c }".
    second_box: "o", "Box.new(n)".
    fresh_box: "Box.new(1)", "Box.new(n, x)", "Crate.new(b)", "o", "either(n.odd?, o, @box)", "either(`late`, FROZEN_BOX, @box)".
    fresh_list: "[1, 2]", "[b, c]", "r", "[n]", "either(n.odd?, r, @list)", "either(`late`, `odd_list`, [n, 2])".
    odd_list: "[]", "[1, 2].freeze", "LONG[1, 280]", "r".
    fresh_hash: "{ plus: 1, minus: n }", "{ 1 => n, \"b1\" => 2 }", "Hash.new(7)", "Hash.new { |_, _| b += 1 }", "{}.compare_by_identity".
    fresh_text: "+\"abcdefgh\"", "+\"abcdefgh\"", "\"ab#{n}é\"", "\"\\xffa1\".b", "\"ab1 \" * 40".
    result: "[`locals`]", "[`locals`]", "[`locals`]", "`late` ? [`locals`] : n", "`any`", "`kept`".
    late: "n > 30", "(n == 35)", "n > 40", "(n % 16 == 15)", "(n % 7 == 3)", "n > 30", "n > 25 && n.odd?", "(n > 20 && `index` == 2)", "n > 14".
    small: "1", "0", "2", "3", "-1", "-3", "5", "7", "8", "63", "255", "-256", "1000".
    edge: "MAX", "MIN", "EDGES[n % 18]", "EDGES[n % 18]", "(MAX - 1)", "(MIN + 1)", "2147483648", "4611686018427387904", "0", "-1".
    position: "0", "1", "-1", "`index`", "(`int_variable` & 1)", "(`int_variable` % 2)", "either(`late`, `stray`, 1)", "(n % 5 - 2)".
    stray: "2", "3", "-3", "-9", "8", "1.9", "o", "q", "Trigger.new { b += 1 }", "Trigger.new { s << \"zz\"; r << 4 if r.size < 40 }".
    count: "2", "3", "4", "(n % 4)", "(n & 1)", "LIMIT".
    int_variable: "a", "b", "c".
    float_variable: "x", "y".
    any_variable: "u", "v".
    box_variable: "o", "q", "q".
    list_variable: "r", "t".
    order: "<", "<=", ">", ">=", "==", "!=".
    linear: "+", "-", "&", "|", "^".
    class: "Integer", "Float", "Numeric", "Box", "Crate", "Array", "NilClass", "Comparable", "String", "Symbol", "Loud".
    scalar: "nil", "1", "1.0", ":name", "true", "false", "n".

    int: "1", "a", "b", "c", "n", "`index`", "`index`", "`small`", "`box_variable`.count", "`list_variable`[0]", "@total";
        "`edge`", "either(`late`, `edge`, `int`)", "(`int` + `int`)", "(`int` - `int`)", "(`int` * `int`)", "(`int` `linear` `int`)",
        "(`test` ? `int` : `int`)", "(`int_variable` = `kept`)", "`call`", "`call`", "`box`.count", "`list`.size",
        "(`list`[`position`] || 0)", "(Integer === u ? u : 0)", "LIMIT".
    call: "tunable(a)", "f.call(`int`)", "(block_given? ? yield(`int`) : 0)"; "same(`int`)", "tunable(`int`)", "`box`.bump", "once { `int` }".
    kept: "1", "`index`", "`int_variable`"; "fit(`int`)", "fit(`int`)", "fit(`int`)", "(`int` & 0xffff)", "(`int` % 1009)", "(`int` & MAX)",
        "(`int_variable` `linear` `small`)", "(`int_variable` `linear` `int_variable`)".
    float: "1.5", "x", "y", "x", "0.0", "-0.25", "either(`late`, FLOATS[n % 13], y)"; "(`float` + `float`)", "(`test` ? `float` : `float`)".
    test: "true", "`late`", "`late`", "n.even?", "(`index` == 1)", "u", "a > b";
        "(`int` `order` `int`)", "(`int` `order` `int`)", "(`int_variable` `order` `small`)", "!(`test`)", "(`test` && `test`)",
        "(`test` || `test`)", "(`any`).nil?", "`box`.equal?(`box`)", "`list`.equal?(`list`)", "(`any` == `scalar`)".
    any: "nil", "u", "v", "`scalar`", "`box_variable`", "`list_variable`", "@kept";
        "`kept`", "`kept`", "`float`", "`test`", "`box`", "`list`", "`box`.item", "`box`.link", "[`any`, `any`]",
        "(`test` ? `any` : `any`)", "(`any` || `any`)", "(`any` && `any`)", "`list`[`position`]".
    box: "o", "q", "q", "@box"; "Box.new(`kept`)", "Box.new(`kept`, `any`)", "Crate.new(`kept`)", "(`test` ? `box` : `box`)",
        "(`box` + `box`)", "same(`box`)", "(`box`.link || q)", "(Box === v ? v : q)".
    list: "r", "t"; "[`kept`, `kept`]", "[`kept`]", "[`kept`, `kept`, `kept`]", "(`test` ? `list` : `list`)", "@list", "same(`list`)".

    assignment: "a += 1", "`int_variable` = `kept`", "`int_variable` = `kept`", "`int_variable` `linear`= `small`",
        "`float_variable` = `float`", "`any_variable` = `any`", "`any_variable` = `any`", "`any_variable` ||= `any`",
        "`box_variable` = `box`", "`box_variable` = `box`", "`list_variable` = `list`", "a, b = b, `kept`", "o, q = q, o", "r, t = t, r".
    effect: "mix(a)", "mix(`int`)", "mix(`int`)", "note(`any`)", "`box`.count = `kept`", "`box_variable`.count += 1", "`box`.item = `any`",
        "`box`.link = `box`", "`list`[`position`] = `kept`", "`list_variable`[0] = `kept`", "@total = `kept`", "@kept = `any`", "mix(`call`)".
    surprise: "@kept = q", "@kept = [r, t, o]", "`box_surprise`", "`box_surprise`", "`list_surprise`", "`name_surprise`", "`name_surprise`",
        "`local_surprise`", "`local_surprise`", "note(binding.local_variable_get(:q))", "u = ODDITIES[n % 10]",
        "note(caller_locations(0, 2).map(&:lineno))", "raise ArgumentError", "GC.start if n == 35".

    // Each uses something, changes it in a way that the compiler may overlook, and uses it again.
    hazard: "mix(a)", "`box_use`\n`box_change`\n`again`", "`box_use`\nlater(`late`) { `box_surprise` }\n`again`",
        "`box_use`\n(`box_surprise`) if `late`\n`again`", "`list_use`\n(`list_surprise`) if `late`\n`again`",
        "`list_use`\n`list_change`\n`again`", "`list_use`\nlater(`late`) { `list_surprise` }\n`again`",
        "`name_use`\nlater(`late`) { `name_surprise` }\n`again`", "`local_use`\n`local_change`\n`again`", "`effect`\n`statement`\n`again`".
    box_use: "mix(o.count + q.count + @box.count)", "mix(o.count + q.count + @box.count)", "note([o.item, q.item])", "mix(q.bump)",
        "q.count = o.count + 1".
    box_change: "o.count += 1", "`box_variable`.count = `kept`", "@box.count = `kept`", "`box_variable`.item = `any`",
        "advance(`box_variable`, `any`, `late`)", "mix(r[q] || 0)".
    box_surprise: "@box = `box`.dup", "`box_variable`.freeze", "def q.count = 9", "q = o".
    list_use: "mix(r.size + t.size + (r[0] || 0) + (t[0] || 0))", "mix((r[0] || 0) + (t[0] || 0))", "t[0] = fit((t[0] || 0) + n)",
        "note([r.last, t.first])", "t << n if t.size < 12".
    list_change: "t[0] = n", "`list_variable`[`position`] = `kept`", "record(`list_variable`, { plus: n }, `late`)", "@list[0] = `kept`",
        "t = r", "t = r = @list", "t = LONG[1, 280]".
    list_surprise: "`list_variable`.freeze", "t.freeze", "@list = [a, b]", "t = LONG[1, 280]", "t.clear".
    name_use: "mix(LIMIT + tunable(b) + same(c))", "mix(once { LIMIT + tunable(1) + same(2) })".
    name_surprise: "Object.send(:remove_const, :LIMIT); Object.const_set(:LIMIT, n % 3)",
        "Driver.class_eval { def tunable(number) = number - `small` }", "def self.same(value) = (@total += 1; value)".
    local_use: "mix(a + b + c)", "b += 1", "once { c = fit(b + c) }", "mix(f.call(b))".
    local_change: "b += 1", "mix(f.call(c))", "capture { b = `kept` }.call", "once { a, c = c, b }", "later(`late`) { `local_surprise` }".
    local_surprise: "a = `edge`", "binding.local_variable_set(:`int_variable`, `edge`)", "poke(proc {}, :b, `edge`)", "eval(\"c += 1\")",
        "mix(a + Trigger.new { c += 1 })".
}
