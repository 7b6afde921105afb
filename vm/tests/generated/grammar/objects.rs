//! Classes and their instances: dispatch, shapes, records, and the variables that are not local.

rules! {
    shape: "SHAPES[0]", "SHAPES[n % 2]", "SHAPES[n % 4]", "SHAPES[n % 7]", "SHAPES[either(`late`, n % 7, 1)]"; "SHAPES[n % 3].class.new(`kept`)".
    record: "Pair.new(a, v)", "Point.new(b, u)"; "Pair.new(`kept`, `any`)", "Point.new(left: `kept`, right: `any`)", "Point.new(`kept`, `any`)",
        "Point.new(1, 2).with(left: `kept`)", "(`test` ? `record` : `record`)", "ORIGIN", "PAIR".
    int: "$count", "Tally.count", "Tally::STEP";
        "`shape`.area", "`shape`.side", "`shape`.double", "`shape`.beats(`shape`)", "`record`.left", "`record`.to_h[:left]",
        "`record`.deconstruct[0]", "Pair.new(`kept`, 2)[0]", "Pair.new(`kept`, 2)[:left]", "Tally.advance(`small`)", "Tally.shared",
        "Tally.climb(`small`)", "either(`late`, Tally.dup, Tally).climb(1)",
        "Ghost.new.anything(`int`)", "(`box`.link&.count || 0)", "Wide.new(`kept`).total", "(`box` <=> `box`)",
        "(case `any` when Integer then 1 when Float then 2 when nil then 3 when Box then 4 when Loud then 6 else 5 end)",
        "(case `record`; in { left: 0..20 } then 1; in [Integer => k`#`, nil] then k`#` else 2 end)", "`box`.instance_variable_get(:@count)".
    test: ;
        "(`any`).is_a?(`class`)", "(`any`).instance_of?(`class`)", "(`class` === `any`)", "((`any`).class == `class`)", "(`box` == `box`)",
        "(`box` != `box`)", "(`box` === `any`)", "(`box` < `box`)", "`box`.frozen?", "(`any`).respond_to?(:bump)", "`shape`.respond_to?(:shout)",
        "Ghost.new.respond_to?(:anything)", "!`box`", "(Point.new(`kept`, 1) == Point.new(`kept`, 1))", "defined?(@spare)", "defined?(`box`.shout)".
    any: ; "`record`", "`record`.right", "`record`.to_h", "`box`.extra", "(`any`).class", "(`any`).itself", "@spare", "$kept", "`box`.link&.count".
    box: ; "`box`.dup", "`box`.clone", "Box.new(`kept`).freeze", "`box`.class.new(`kept`)", "`box`.tap { it.item = `any` }", "FROZEN_BOX",
        "Box.allocate.tap { it.count = `kept` }".
    assignment: "`box_variable` = `box`", "v = `record`", "`box_variable`.item ||= `any`", "`box_variable`.link&.count += 1",
        "b, q.count = q.count, b".
    effect: "`box_variable`.extra = `any`", "$count = `kept`", "$kept = `any`", "@spare ||= `any`", "Tally.shared = `kept`",
        "PAIR.left = `kept`", "`shape`.side = `kept` & 255", "mix(`int`)", "note(`test`)".
    control: ;
        "g`#` = Pair.new(`kept`, `any`)\n`statement`\ng`#`.left += 1\ng`#`.right = g`#` if `test`\n`statement`\nnote(g`#`) if `late`",
        "case [`any`, `kept`]\nin [Integer => k`#`, _] then mix(k`#`)\nin [_, 0..9] then `assignment`\nelse `effect`\nend".
    surprise: "`box_surprise`", "`class_surprise`".
    hazard: "`box_use`\nlater(`late`) { `box_surprise` }\n`again`", "`class_use`\nlater(`late`) { `class_surprise` }\n`again`",
        "g`#`, k`#`, i`#` = either(`late`, `any`, t), n % 3, 0\nwhile i`#` < k`#`\n`invariant_use`\nb = (b + g`#`.size + 60 / k`#`) & 255\ni`#` += 1\nend".
    invariant_use: "q.count += 1", "x += q.count * 0.5", "t.pop", "c = t[0] if t.size > 1 && Integer === t[0]", "o.count = q.count & 15", "$count = q.count".
    box_use: "note([q.bump, Loud === q, !q, q == o, Box === n])", "q = Box.new(q.count % 9)".
    box_surprise: "Box.class_eval { def bump(by = 3) = @count -= by }", "Box.class_eval { def count = @count + 1 }",
        "q.instance_variable_set(:\"@more#{n % 9}\", 1)", "q.remove_instance_variable(:@item) if q.instance_variable_defined?(:@item)",
        "Box.prepend(Loud)", "Crate.include(Loud)", "q.extend(Loud)", "Crate.class_eval { remove_method :bump if method_defined?(:bump, false) }",
        "Box.class_eval { private :bump }", "def Box.new(*) = super.tap { it.count += 1 }", "Box.class_eval { def ! = true }",
        "Box.class_eval { def ==(other) = true }", "Box.class_eval { def initialize(count, item = 5) = (@item = item; @count = count) }",
        "def Box.===(other) = Integer === other".
    class_use: "note([Loud === n, SHAPES[0].is_a?(Loud), SHAPES[0].side, Pair.new(1, 2).left])",
        "mix(($count = n) + Tally.advance(1) + Ghost.new.anything(1) + @total)", "mix(Tally.climb(1) + Tally.advance(2))",
        "note(SHAPES[n % 7].then { [it.area, it.is_a?(Loud), it.respond_to?(:shout), it.instance_of?(Shape), it.nil?] })",
        "note([SHAPES[n % 7].send(n.even? ? :area : :side), SHAPES[n % 7].public_send(:side), Loud === SHAPES[n % 7]])".
    class_surprise: "Shape.include(Loud)", "Integer.include(Loud)", "SHAPES[0].class.class_eval { def side = 3 }",
        "Ghost.class_eval { def anything(number) = 4 }", "Tally.instance_variable_set(:\"@more#{n % 9}\", 1)", "Pair.class_eval { def left = 6 }",
        "Tally.freeze", "trace_var(:$count) { @total += 1 } if n == 35".
    name_surprise: "Driver.const_set(:LIMIT, 2) unless Driver.const_defined?(:LIMIT, false)".
}
