# BUNDLE_PATH is read from the folder that BUNDLE_APP_CONFIG names, and the locked platform is the one loaded.
require_relative "gem_files"

Dir.mktmpdir do |root|
  home = "#{root}/set/ruby/4.0.0"
  { "aa-1.0" => "", "aa-1.0-java" => "s.platform = 'java'" }.each do |name, more|
    put "#{home}/specifications/#{name}.gemspec", gemspec("aa", "1.0", more)
    put "#{home}/gems/#{name}/lib/aa.rb", "puts '#{name}'"
  end
  put "#{root}/settings/config", "---\nBUNDLE_PATH: \"#{root}/set\"\n"
  put "#{root}/Gemfile", "source 'https://gems.invalid'\ngem 'aa'\n"
  put "#{root}/Gemfile.lock",
      "GEM\n  remote: https://gems.invalid/\n  specs:\n    aa (1.0)\n\nPLATFORMS\n  ruby\n\nDEPENDENCIES\n  aa\n"
  ENV.update("BUNDLE_GEMFILE" => "#{root}/Gemfile", "BUNDLE_APP_CONFIG" => "#{root}/settings")
  require "bundler/setup"
  Bundler.require
  puts "done"
end
