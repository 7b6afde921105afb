//! Ways of passing arguments and blocks, and closures.

rules! {
    call: "f.(b)";
        "optional(`int`)", "optional(`int`, `int`)", "keywords(`int`, minus: `int`)", "keywords(`int`, minus: `int`, plus: `int`)",
        "gather(`int`, `int`, `int`)", "gather(1, *`list`, `int`)", "optional(*[`int`, `int`])", "options(plus: `int`)",
        "forward(`int`, plus: `int`)", "anonymous(`int`, plus: `int`) { it + 1 }", "keywords(1, **{ plus: `int` })",
        "keywords(1, **`table`)", "descend(`count`, `int`)", "`box`.bump(`small`)", "`box`.weight", "`box`.weight(offset: `int`)",
        "`box`.visit { |k`#`, _| k`#` + `int` }", "maybe(`int`)", "maybe(`int`) { it + b }", "maybe(`int`, &(`test` ? `closure` : nil))",
        "send(:tunable, `int`)", "send(`late` ? :same : :tunable, `int`)", "`box`.public_send(:bump, 2)", "method(:tunable).call(`int`)",
        "twice(`int`, &:succ)", "twice(`int`, &method(:tunable))", "`closure`.(`int`)", "`closure`[`int`]", "apply(`closure`, `int`)",
        "twice(`int`, &`closure`)", "measure(`box`, `list`)", "measure(q, t)", "advance(`box_variable`, `any`, `late`)",
        "record(`list_variable`, `table`, `late`)", "relabel(**`table`)", "defaults(`int`, plus: `int`)", "defaults(1, `table`)",
        "scaled(`int`)", "scaled(`int`, `small`)", "first_over(`list`, `int`)", "unpack([`int`, [`int`, 2]])", "Refined.double(`int`)",
        "`box`.instance_exec(`kept`) { |k`#`| @count + k`#` }", "(`int`).then { |k`#`| k`#` + `int` }", "callback(`int`) { it + `int` }".
    int: "`call`"; "`call`", "`call`", "`call`".
    kept: ; "fit(`call`)".
    closure: "IDENTITY", "adder(b)"; "->(k`#`) { k`#` + `int` }", "lambda { |k`#`| return 1 if `test`; k`#` }",
        "proc { |k`#`| b = fit(k`#` + `int`) }", "adder(`kept`)", "proc { |k`#`, m`#` = 2| k`#` + m`#` }", "(`closure` >> `closure`)".
    table: "{ plus: 1 }", "{ plus: a, minus: b }"; "{ minus: `kept`, plus: `kept` }", "(`test` ? `table` : `table`)",
        "{ **`table`, plus: `kept` }".
    list: ; "both(`kept`, `kept`)", "listed(`kept`, `kept`)", "listed(*`list`).first(4)", "[*`list`.first(2), `kept`]".
    any: ; "spread(`any`) { |k`#`, m`#`| [m`#`, k`#`] }", "spread(`any`) { |k`#`, *m`#`| m`#` }", "spread(`any`) { |k`#`| k`#` }",
        "spread(`any`, `any`) { |(k`#`, m`#`), z`#` = 1| [k`#`, m`#`, z`#`] }", "spread(`list`) { _2 }", "`table`", "listed(**`table`)",
        "(optional(*`list`) rescue :arity)", "(`closure`.call(1, 2) rescue :arity)".
    assignment: "u, v = `any`", "b, c = both(`kept`, `kept`)", "u, *t = `kept`, `kept`, `kept`", "(u, v), b = [`any`, `kept`]",
        "*t, c = 1, `kept`, `kept`".
    effect: "mix(`call`)", "mix(`call`)", "`box`.swap(`box`)".
    control: ;
        "g`#` = `closure`\n`body`\nb = fit(g`#`.(b))\n`statement`\n@kept = g`#` if `late`",
        "g`#` = [`closure`, q]\n`body`\nmix(g`#`[0].(1))\n@kept = g`#` if `late`",
        "g`#` = `closure`\n@saved = g`#` if `late`\n`statement`\nmix(@saved.(1)) if @saved&.lambda?",
        "g`#` = `table`\n`body`\ng`#`[:plus] = `kept` if `test`\nrecord(t, g`#`, false)\nmix(keywords(1, **g`#`))\nnote(g`#`) if `late`".
    name_use: "mix(optional(b) + scaled(c) + twice(1) { it + b } + measure(q, t))".
    name_surprise: "Driver.class_eval { def optional(first, second = 5) = first + second }",
        "Driver.class_eval { def once = (@held = binding; yield) }", "Driver.alias_method(:tunable, :same)",
        "Driver.class_eval { def twice(value, &block) = (@held = block; block.call(value)) }",
        "Driver.send(:define_method, :scaled) { |*all| all.size }", "Driver.class_eval { def measure(box, list) = (@kept = list; box.count) }".
}
