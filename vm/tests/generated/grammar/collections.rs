//! Array, Hash, Range, Set, and the iterators that the core library writes in Ruby.

rules! {
    end: "first", "last", "min", "max".
    key: ":plus", ":minus", "1", "(n & 3)", "\"b1\"", "nil", "either(`late`, `odd_key`, :plus)".
    odd_key: "1", "1.0", "[1]", ":other", "\"b1\"", "Key.new(1) { c += 1 }".
    hash: "h", "h"; "{ plus: `kept` }", "{ plus: a, minus: `kept` }", "TABLE", "{ `key` => `kept` }", "h.merge(minus: `kept`)", "h.dup",
        "h.transform_values { |k`#`| k`#` ^ 1 }", "h.select { |_, k`#`| k`#` > `bound` }", "(`test` ? `hash` : `hash`)".
    range: "(0..`count`)", "(1...`count`)", "((n & 3)..4)"; "either(`late`, 3..1, 0..2)", "(MAX - 2..MAX + either(`late`, 1, 0))".
    // Each has a few Integers, and no block changes it.
    items: "[a, b]", "`range`"; "`list`.first(3)", "[`kept`, `kept`, `kept`]", "Bag.new(`kept`, `kept`)", "`count`.times", "Set[a, 1, c]",
        "`hash`.values.first(3)".
    int: "(h[`key`] || 0)";
        "[`int`, `int`].`end`", "(`list`.`end` || 0)", "`list`.length", "`list`.compact.sum", "(`hash`[`key`] || 0)", "`hash`.size",
        "`hash`.fetch(`key`, `int`)", "`hash`.fetch(`key`) { `int` }", "`items`.inject(0) { |m`#`, k`#`| m`#` + k`#` + `int` }",
        "`items`.sum { |k`#`| k`#` + `int` }", "`items`.count { |k`#`| `test` }", "(`items`.find { |k`#`| k`#` > `int` } || 0)",
        "(`items`.min_by { |k`#`| k`#` ^ `kept` } || 0)", "(`items`.inject(:+) || 0)", "`range`.sum", "`range`.size", "(EDGES[`position`] || 0)",
        "([a, b, c][`position`] || 0)", "(`items`.each_with_index.map { |k`#`, m`#`| k`#` * m`#` }.last || 0)", "`list`.fetch(`position`, 0)".
    test: ; "`list`.empty?", "`hash`.empty?", "`hash`.key?(`key`)", "`items`.include?(`kept`)", "`items`.any? { |k`#`| k`#` == `int` }",
        "`items`.all? { `test` }", "`range`.cover?(`int`)", "(`range` === `any`)", "(`list` == `list`)", "`list`.frozen?".
    list: ; "[0, *`items`.map { |k`#`| k`#` ^ `kept` }]", "Array.new(2) { |k`#`| k`#` + `kept` }", "`list`.dup", "(`list` + `list`).first(5)",
        "`items`.select { |k`#`| `test` }.push(1)", "`items`.each_with_object([1]) { |k`#`, m`#`| m`#` << k`#` }", "LONG.dup", "LONG[1, 280]",
        "`items`.sort_by { |k`#`| -k`#` }.unshift(`kept`)", "`list`.reverse",
        "(n % 3).times.map { |k`#`| k`#` + `kept` }.push(1)", "`items`.each_with_index.map { |k`#`, m`#`| k`#` + m`#` }.push(1)",
        "`items`.map.with_index(n) { |k`#`, m`#`| `kept` - m`#` }.push(1)", "1.upto(3).select { `test` }.push(1)",
        "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, `kept`]".
    any: "h"; "`hash`", "`hash`[`key`]", "`hash`.to_a", "`range`", "t.pop", "t.shift", "h.delete(`key`)", "`list`[`position`, 2]",
        "`items`.zip(`list`)", "`items`.each_slice(2).to_a", "`items`.each_cons(2).map { |k`#`, m`#`| k`#` - m`#` }", "`items`.group_by(&:odd?)",
        "`items`.flat_map { |k`#`| [k`#`, `any`] }", "`items`.filter_map { |k`#`| k`#` if `test` }", "`items`.partition { `test` }",
        "`hash`.map { |k`#`, m`#`| [m`#`, k`#`] }", "`items`.to_h { |k`#`| [k`#`, `any`] }", "`items`.take_while { `test` }", "`items`.tally".
    assignment: "h = `hash`", "`list_variable` = `list`", "t = r.dup", "`list_variable`[0] += 1", "h[`key`] ||= `kept`".
    effect: "`list_variable` << `kept` if r.size + t.size < 12", "t.pop if t.size > 2", "t.shift if t.size > 2", "t.clear << `kept`",
        "t.unshift(`kept`) if t.size < 12", "h[`key`] = `kept` if h.size < 12", "h[:plus] = `kept`", "`hash`[`key`] = `kept` if n < 50",
        "t.push(`kept`, 1) if t.size < 12", "t.map! { |k`#`| `kept` }", "t.replace(`list`)", "mix(`int`)", "note(`any`)".
    repetition: ;
        "`items`.each_with_index do |k`#`, i`#`|\nc = k`#`\n`block`\nend", "`count`.downto(1) do |i`#`|\n`block`\nend",
        "(0..4).step(2) do |i`#`|\n`block`\nend", "[0, 1].reverse_each do |i`#`|\n`block`\nend", "{ 0 => a, 1 => u }.each do |i`#`, k`#`|\nv = k`#`\n`block`\nend",
        "v = Bag.new(0, 1).map do |i`#`|\n`block`\n`any`\nend", "i`#` = 0\nt.each do |k`#`|\nbreak if (i`#` += 1) > 3\nv = k`#`\n`block`\nend",
        "i`#` = 0\nwhile i`#` < t.size && i`#` < 4\nv = t[i`#`]\ni`#` += 1\n`loop`\nend".
    surprise: "`hash_surprise`", "`list_surprise`", "Bag.class_eval { def each = (yield 1; yield 2; self) }",
        "Integer.class_eval { def times = (yield 0 if block_given?; [0]) }".
    hazard: "`hash_use`\n`hash_change`\n`again`", "`list_use`\n`list_change`\n`again`".
    list_use: "note([t.empty?, t.size, t[1]])".
    list_change: "t.shift if t.size > 1", "t.pop if t.size > 1", "t.unshift(`kept`) if t.size < 12", "t.clear << n", "t.reverse!".
    list_surprise: "Array.class_eval { def empty? = true }", "def t.[](index) = 3", "t = Class.new(Array) { def self.to_s = \"Row\" }.new(2, 1)".
    hash_use: "note([h[:plus], h[:other], h.size, h.key?(1)])", "h[:plus] = n", "note([h.empty?, h.fetch(\"b1\", 0)])".
    hash_change: "h[:plus] = n + 1", "h[`key`] = `kept` if h.size < 12", "h.delete(`key`)", "later(`late`) { `hash_surprise` }", "later(`late`) { `hash_surprise` }".
    hash_surprise: "h.freeze", "h.default = 5", "h.compare_by_identity", "@kept = h", "Hash.class_eval { def default(key = nil) = 9 }".
}
