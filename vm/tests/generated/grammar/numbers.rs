//! Integer, Float and Math, and the edges of the ranges that the compiler infers.

rules! {
    divisor: "3", "2", "-2", "-7", "8", "1", "-1", "1024", "7", "1000003", "(`int_variable` | 1)", "(n % 5 + 1)"; "`int`", "`edge`".
    distance: "1", "0", "2", "8", "31", "32", "60", "61", "62", "63", "64", "-1", "-62", "(n - 5)", "(`int_variable` & 63)",
        "(`int_variable` % 70 - 4)".
    arithmetic: "+", "-", "*", "/".
    int_method: "abs", "succ", "pred", "bit_length", "to_i", "itself", "floor", "ceil", "truncate", "-@", "~".
    division: "div", "modulo", "remainder".
    rounding: "to_i", "floor", "ceil", "round", "truncate".
    predicate: "zero?", "even?", "odd?", "positive?", "negative?".
    bound: "0", "1", "2", "3", "4", "7", "-1", "-2", "-4".
    // The compiler knows the range of each of these, and most reach both of its ends.
    ranged: "(n & 3)", "(n % 5)", "(n <=> 20)", "(n[0])", "((n & 7) - 4)", "(n.odd? ? -2 : 3)", "(-(n % 3))", "(a & MAX)", "(a >> 60)";
        "(`ranged` `linear` `ranged`)", "(`ranged` * `ranged`)", "(`ranged` / (n % 3 + 1))", "(`ranged` % (n % 3 + 1))", "(`ranged` / 3)",
        "(`ranged` << (n & 3))", "(`ranged` >> (n & 1))", "(`ranged`).abs", "(~`ranged`)", "(`ranged` + MAX - 3)", "(MIN + 2 - `ranged`)",
        "(`ranged` << 60)", "((k`#` = `ranged`) `order` `bound` ? k`#` : `bound`)", "((k`#` = `ranged`) `order` `ranged` ? `bound` : k`#`)".
    // Most of these are beyond the fixnums, and most of those fit a word.
    wide: "(n * 0x9e3779b97f4a7c15 & (2**64 - 1))", "(a % 2**64)", "0xbf58476d1ce4e5b9", "(n + MAX)", "a", "n";
        "(`wide` `ring` `wide`)", "((`wide` `ring` `wide`) & 0xffffffffffffffff)", "(`wide` << `distance`)", "(`wide` >> `distance`)",
        "(`wide` % `divisor`)", "(`wide` / `divisor`)", "(~`wide`)", "(`wide` `order` `wide` ? `wide` : n)", "same(`wide`)".
    ring: "+", "-", "*", "*", "^", "|", "&".
    int: "`ranged`", "`ranged`";
        "(`wide` & 0xffffffff)", "(`wide` % 2**64 >> 40)",
        "(`int` & `small`)", "(`int` * `small`)", "(`int` / `divisor`)", "(`int` % `divisor`)", "(`int` << `distance`)",
        "(`int` >> `distance`)", "(-(`int`))", "(`int`).`int_method`()", "(`int`)[`distance`]", "(`int` <=> `int`)", "((`int`) ** 2)",
        "(`float`).clamp(-1e19, 1e19).`rounding`", "(y.finite? ? y.`rounding` % MAX : 0)", "(`int`).`division`(`divisor`)",
        "(`int`).clamp(-3, 9)", "(`int`).gcd(12)", "(`int`).pow(3, 1009)", "`ranged`", "`ranged`", "(r[`ranged` & 3] || 0)",
        "(case `int` when 0 then `int` when 1, 2 then `int` when 3..9 then 4 else `int` end)".
    kept: "fit(`ranged`)".
    float: ;
        "(`float` `arithmetic` `float`)", "(`float` `arithmetic` `float`)", "(`float` `arithmetic` `int`)", "(`int` `arithmetic` `float`)",
        "(`int`).to_f", "(-(`float`))", "(`float`).abs", "(`float`).to_f", "Math.sqrt((`float`).abs)", "Math.sqrt(`number`)",
        "Math.`math`(`number`)", "(`float` % `divisor`)", "same(`float`)", "((`float`) ** 2)", "((`float`) ** `bound`)",
        "((`float`).abs ** 0.5)", "(`int`).fdiv(3)", "1e300", "(Float === u ? u : x)", "(`float`).round(1).to_f".
    math: "sin", "cos", "exp".
    number: "a", "x"; "`int`", "`float`", "(`test` ? `int` : `float`)", "(Numeric === u ? u : 1)".
    test: "(`ranged` `order` `bound`)";
        "(`ranged` `order` `bound`)", "(`ranged` `order` `ranged`)", "(`float` `order` `float`)", "(`number` `order` `number`)",
        "(`int`).`predicate`", "(`float`).`float_predicate`", "(`int` `order` u)", "(`number`).between?(-1, 40)", "(`int` === `number`)".
    float_predicate: "nan?", "zero?", "positive?", "negative?", "finite?".
    any: ; "`float`", "(Numeric === u ? u `arithmetic` 2 : u)", "(`number` <=> `number`)", "(`int`).divmod(`divisor`)", "((`float`) ** 1.5)",
        "(`float`).`rounding`".
    assignment: "`float_variable` += `float`", "x, y = y, `float`", "`float_variable` = `float`", "`int_variable` = fit(`int`)".
    effect: "note(`float`)", "mix(`ranged`)", "mix(`int`)", "note(`test`)", "note(`wide`)".
    surprise: "`number_surprise`", "`number_surprise`".
    hazard: "`number_use`\nlater(`late`) { `number_surprise` }\n`again`", "note(`operand` `operator` `operand`)", "note(`operand` << `distance`)",
        "note(`ranged` `order` `bound`)", "note([(`operand`).`int_method`(), `operand` >> `distance`])", "note(`number` <=> `number`)",
        "note(`float_operand` `float_operator` `float_operand`)".
    float_operand: "x", "n", "either(`late`, FLOATS[n % 13], x)", "either(`late`, Float::NAN, 0.5)".
    float_operator: "<=>", "<=>", "<", ">=", "==", "!=", "/", "%".
    operand: "a", "n", "`ranged`", "`ranged`", "`small`", "either(`late`, `edge`, n)".
    operator: "+", "-", "*", "/", "%", "&", "|", "^", "<=>", "<", "==".
    number_use: "note([a.abs, x - y, Math.sin(x), n == v])", "note([x <=> y, x < a, x * x])".
    number_surprise: "x = FLOATS[n % 13]", "Integer.class_eval { def abs = 5 }", "Float.class_eval { def -(other) = 0.5 }",
        "def Math.sin(angle) = 0.25", "NilClass.class_eval { def ==(other) = Integer === other }".
}
