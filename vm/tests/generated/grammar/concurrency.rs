//! Fibers and threads. Each thread is waited for before anything could race with it.

rules! {
    int: ; "Thread.current[:slot].to_i", "(Fiber[:slot] || 0)", "LOCK.then { |k`#`| k`#`.owned? ? 0 : k`#`.synchronize { `int` } }",
        "(@counter ||= (1..).each).next".
    effect: "Thread.current[:slot] = `kept`", "Fiber[:slot] = `kept`", "note((1..3).lazy.map { |k`#`| k`#` + `kept` }.first(2))".
    statement: "`control`"; "`control`", "`control`".
    control: "g`#` = Fiber.new { Fiber.yield(`kept`) }\nmix(g`#`.resume)";
        "g`#` = Fiber.new do |k`#`|\n`assignment`\nFiber.yield(`any`)\n`effect`\nend\nv = g`#`.resume\n`assignment`\ng`#`.resume if `test`",
        "g`#` = Fiber.new do\n2.times { `assignment`; Fiber.yield(b) }\nrescue KeyError\n`assignment`\nend\n`statement`\ng`#`.resume\n`statement`\n\
            `late` ? g`#`.raise(KeyError) : g`#`.resume",
        "g`#` = Enumerator.new { |k`#`| `assignment`; k`#` << `any` << `kept` }\nv = g`#`.next\n`statement`\nnote(g`#`.peek)",
        "(g`#` = Thread.new do\n`assignment`\n`kept`\nend\nmix(g`#`.value)) if n % 4 == 3",
        "if n % 4 == 3\ng`#` = Queue.new\nm`#` = Thread.new { while (k`#` = g`#`.pop) do mix(k`#`) end }\n\
            begin\n[a, b].each { |k`#`| g`#` << k`#` }\nensure\ng`#`.close\nm`#`.join\nend\nend",
        "if `late`\nk`#` = false\ng`#` = Thread.new { `surprise`; k`#` = true }\nThread.pass until k`#` || !g`#`.alive?\ng`#`.join\nend",
        "guarded do\nLOCK.synchronize do\n`effect`\nreturn `any` if `test`\nbreak if `test`\nend\nbreak if `test`\n`assignment`\nend".
}
