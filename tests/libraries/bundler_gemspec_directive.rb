# Bundler.require loads the gem that the Gemfile names with `gemspec`, from its require_path.
require_relative "gem_files"

Dir.mktmpdir do |root|
  put "#{root}/own.gemspec", gemspec("own", "1.0")
  put "#{root}/lib/own.rb", "puts 'own'"
  put "#{root}/side/side.gemspec", gemspec("side", "1.0", "s.require_path = 'src'")
  put "#{root}/side/src/side.rb", "puts 'side'"
  put "#{root}/Gemfile", "gemspec\ngem 'side', path: 'side'\n"
  put "#{root}/Gemfile.lock",
      "PATH\n  remote: .\n  specs:\n    own (1.0)\n\n" \
      "PATH\n  remote: side\n  specs:\n    side (1.0)\n\nPLATFORMS\n  ruby\n\nDEPENDENCIES\n  own!\n  side!\n"
  ENV["BUNDLE_GEMFILE"] = "#{root}/Gemfile"
  require "bundler/setup"
  Bundler.require
  puts "done"
end
