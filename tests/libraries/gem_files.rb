require "fileutils"
require "tmpdir"

def put(path, text)
  FileUtils.mkdir_p(File.dirname(path))
  File.write(path, text)
end

def gemspec(name, version, more = "")
  <<~RUBY
    Gem::Specification.new do |s|
      s.name = "#{name}"
      s.version = "#{version}"
      s.summary = "s"
      s.authors = ["a"]
      #{more}
    end
  RUBY
end
