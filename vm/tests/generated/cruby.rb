# Runs each program on standard input in a child of its own, which is quicker than starting CRuby for each.
# A program and an answer are each a line with a size, and that many bytes. An empty answer is a failure.
# The answer `-` means a fault of CRuby's own: its compiler refuses a few valid programs.
$stdin.binmode
ANSWERS = $stdout.dup.binmode
ANSWERS.sync = true
# A compiler that fails prints its bytecode there.
$stdout.reopen(File::NULL)
$VERBOSE = nil
# These are loaded on first use.
%w[ISO-8859-1 UTF-16LE Shift_JIS].each { "é".encode(it, undef: :replace) }

# CRuby runs two nested `ensure` clauses twice if a jump leaves both and the outer raises, unless there is a `rescue`.
def with_idle_rescues(source) = source.gsub(/^ensure$/, "rescue *[]; ensure")

# A US-ASCII String turns binary with a high byte only if CRuby happens to know that it is ASCII so far.
def with_known_validity(source) = source.gsub(/s << (233|n \* 5) if /) { "#{it}(s.ascii_only?; true) && " }

def compile(source)
  RubyVM::InstructionSequence.compile(with_known_validity(with_idle_rescues(source)).force_encoding("UTF-8"), "-")
rescue SyntaxError => error
  raise unless error.message.include?("argument stack underflow")

  ANSWERS.write("-\n")
  exit!(true)
end

def serve(source)
  GC.disable
  compile(source).eval
  ANSWERS.write("#{$output.bytesize}\n", $output)
  exit!(true)
end

while (size = $stdin.gets)
  source = $stdin.read(size.to_i)
  ANSWERS.write("0\n") unless Process.wait2(fork { serve(source) }).last.success?
end
