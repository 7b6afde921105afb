folder = File.join(ENV.fetch("TMPDIR", "/tmp"), "lazuli-loading-#{Process.pid}")
Dir.mkdir(folder)
files = {
  "first.rb" => "puts 'first runs'; require_relative 'second'",
  "second.rb" => "puts 'second runs'; p require('first')",
  "lazy.rb" => "puts 'lazy runs'; Shelf::Lazy = 5",
  "wrapped.rb" => "Inside = 1; def helper = 2",
}
begin
  files.each { |name, text| File.write(File.join(folder, name), text) }
  $LOAD_PATH.unshift(folder)
  p require("first"), require("first.rb"), require("second")
  p $LOADED_FEATURES.last(2).map { File.basename(it) }, load("second.rb")

  module Shelf
    autoload :Lazy, "lazy"
  end
  p Shelf.autoload?(:Lazy), Shelf.const_defined?(:Lazy), Shelf::Lazy, Shelf.autoload?(:Lazy)

  load "wrapped.rb", wrapper = Module.new
  p wrapper.constants, defined?(Inside), respond_to?(:helper, true)
ensure
  files.each_key { File.delete(File.join(folder, it)) }
  Dir.rmdir(folder)
end
