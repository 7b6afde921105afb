# Builds a C file of this folder with the compiler alone, since mkmf needs an installed Ruby, and requires it.
require "rbconfig"
require "tmpdir"

def build_extension(name, folder, *flags, source: __dir__)
  config = RbConfig::MAKEFILE_CONFIG && RbConfig::CONFIG
  library = "#{folder}/#{name}.so"
  headers = config.values_at("rubyhdrdir", "rubyarchhdrdir").flat_map { |path| ["-isystem", path] }
  system("cc", "-shared", "-fPIC", "-O1", *headers, *flags, "#{source}/#{name}.c", "-o", library, exception: true)
  library
end

def require_extension(name) = Dir.mktmpdir { |folder| require build_extension(name, folder, "-Wall", "-Werror") }

def show
  p yield
rescue StandardError, ScriptError => error
  puts "#{error.class}: #{error.message}"
end
