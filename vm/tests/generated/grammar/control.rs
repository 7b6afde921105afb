//! Statements: loops, blocks, jumps and handlers.

rules! {
    body: "`statement`"; "`statement`\n`statement`", "`statement`\n`statement`", "`statement`\n`statement`\n`statement`".
    statement: "nil", "`assignment`", "`assignment`", "`assignment`", "`effect`", "`effect`", "`hazard`", "`hazard`", "`jump` if `test`", "(`surprise`) if `late`",
        "later(`late`) { `surprise` }";
        "`assignment`", "`effect`", "`repetition`", "`repetition`", "`control`", "`control`",
        "if `test`\n`body`\nelse\n`body`\nend", "if `test`\n`body`\nend".
    jump: "return b", "return `any`", "next", "break", "next", "break", "next `any`", "break `any`".
    repetition: "`effect`";
        "i`#` = 0\nwhile i`#` < `count`\ni`#` += 1\n`loop`\nend", "i`#` = -1\nwhile (i`#` += 1) < `count`\n`loop`\nend",
        "i`#` = `count`\nuntil i`#` <= 0\ni`#` -= 1\n`loop`\nend", "i`#` = 0\nbegin\ni`#` += 1\n`loop`\nend while i`#` < `count`",
        "i`#` = 0\nwhile i`#` < (n == 1 && `index` < 2 ? 50 : 2)\ni`#` += 1\n`loop`\nend",
        "`count`.times do |i`#`|\n`block`\nend", "v = `count`.times do |i`#`|\n`block`\nend", "[0, 1, 2].each do |i`#`|\n`block`\nend",
        "v = [1, 2].map do |i`#`|\n`block`\n`any`\nend", "(0..`count`).each do |i`#`|\n`block`\nend",
        "1.upto(`count`) do |i`#`|\n`block`\nend", "4.step(0, -2) do |i`#`|\n`block`\nend", "for i`#` in 0...`count`\n`block`\nend",
        "[`any`, `any`].each_with_index do |k`#`, i`#`|\nv = k`#`\n`block`\nend", "[[0, a], [1, x]].each do |i`#`, k`#`|\nu = k`#`\n`block`\nend",
        "i`#` = 0\nloop do\nbreak if (i`#` += 1) > `count`\n`block`\nend", "v = twice(0) do |i`#`|\n`block`\nend",
        "relay(1) do |i`#`|\n`block`\nend", "guarded do |i`#` = 1|\n`block`\nend".
    control: "`assignment`";
        "begin\n`body`\nensure\n`effect`\nend", "begin\n`body`\nraise \"stop\" if `test`\n`body`\nrescue StandardError\n`body`\nend",
        "begin\n`body`\nrescue ZeroDivisionError, FrozenError, TypeError, IndexError\n`assignment`\nelse\n`effect`\nensure `assignment`\nend",
        "k`#` = 0\nbegin\nk`#` += 1\n`body`\nraise IOError if k`#` < 3 && `test`\nrescue IOError\nretry\nend",
        "begin\n`assignment`\nonce { raise KeyError if `test` }\nrescue KeyError => k`#`\n`statement`\nnote($!.equal?(k`#`))\nend\nnote($!&.class)",
        "begin\nbegin\n`statement`\nraise KeyError if `test`\nensure\nnote($!&.class)\n`statement`\nend\nrescue KeyError\n`assignment`\nend",
        "v = catch(:out) do\n`assignment`\nonce { throw :out, `any` if `test` }\n`assignment`\nend",
        "k`#` = 0\nonce do\n`assignment`\nredo if (k`#` += 1) < 3 && `test`\n`effect`\nend",
        "f = lambda do |k`#`; i`#`|\ni`#` = 1\n`proc`\nk`#`\nend", "f = capture do |k`#`; i`#`|\ni`#` = 2\n`proc`\nb\nend",
        "case `any`\nwhen Integer, nil then `assignment`\nwhen :name, 1.0, true then `effect`\nelse `assignment`\nend".
    delegation: "v = `earlier`(n, `kept`, `any`, `box`)", "note(`earlier`(n, a, u, o) { |k`#`| `assignment`; k`#` })",
        "v = `earlier`(n, a, u, q) { |k`#`| break if `test`; k`#` }", "v = `earlier`(n, b, x, o) { |k`#`| return k`#` if `late`; 1 }".
}
