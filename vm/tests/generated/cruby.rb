# Runs each program on standard input in a child of its own, which is quicker than starting CRuby for each.
# A program and an answer are each a line with a size, and that many bytes. An empty answer is a failure.
$stdin.binmode
$stdout.binmode.sync = true
$VERBOSE = nil
# These are loaded on first use.
%w[ISO-8859-1 UTF-16LE Shift_JIS].each { "é".encode(it, undef: :replace) }

def serve(source)
  GC.disable
  RubyVM::InstructionSequence.compile(source.force_encoding("UTF-8"), "-").eval
  $stdout.write("#{$output.bytesize}\n", $output)
  exit!(true)
end

while (size = $stdin.gets)
  source = $stdin.read(size.to_i)
  $stdout.write("0\n") unless Process.wait2(fork { serve(source) }).last.success?
end
