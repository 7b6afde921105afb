# What an autoload defines is published only once its file has run to the end.
require "tmpdir"

def attempt(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError, ScriptError => error
  puts "#{label}: #{error.class}: #{error.message}"
end

Dir.mktmpdir do |folder|
  declare = lambda do |name, body|
    File.write(path = "#{folder}/#{name}.rb", "class #{name}\n#{body}\ndef self.ready = true\nend")
    Object.autoload(name, path)
  end
  declare.call(:Broken, "Unknown")
  2.times { attempt(:broken) { Broken } }
  declare.call(:Flaky, "raise IOError, 'first try' if ($tries = $tries.to_i + 1) == 1")
  attempt(:first) { Flaky.ready }
  attempt(:still_pending) { [!Object.autoload?(:Flaky).nil?, Object.const_defined?(:Flaky)] }
  attempt(:second) { [Flaky.ready, Object.autoload?(:Flaky)] }
  declare.call(:Left, "throw :out if ($throws = $throws.to_i + 1) == 1")
  catch(:out) { Left }
  attempt(:after_throw) { Left.ready }

  # Other threads wait for it, and still see the autoload meanwhile.
  $inside = Queue.new
  $go_on = Queue.new
  declare.call(:Slow, "$inside << Object.autoload?(:Slow); $go_on.pop")
  loader = Thread.new { Slow.ready }
  p $inside.pop, File.basename(Object.autoload?(:Slow)), File.basename(Object.const_source_location(:Slow).first)
  waiter = Thread.new { Slow.ready }
  Thread.pass until waiter.stop?

  # A child has lost the thread that was loading, and loads the file itself.
  child = fork do
    $go_on << true
    exit!(Slow.ready)
  end
  p Process.wait2(child).last.success?
  $go_on << true
  p loader.value, waiter.value
end
