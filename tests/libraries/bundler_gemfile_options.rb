# Bundler.require honours install_if:, a String "require" key, platforms with a version, optional groups and
# BUNDLE_WITHOUT.
require_relative "gem_files"

Dir.mktmpdir do |root|
  names = %w[aa bb cc dd ee ff]
  names.each {
    put("#{root}/#{it}/#{it}.gemspec", gemspec(it, "1.0")); put("#{root}/#{it}/lib/#{it}.rb", "puts '#{it}'")
  }
  put "#{root}/Gemfile", <<~TEXT
    gem "aa", path: "aa", install_if: -> { false }
    gem "bb", path: "bb", "require" => false
    gem "cc", path: "cc", platforms: :mri_31
    group(:extra, optional: true) { gem "dd", path: "dd" }
    gem "ee", path: "ee", group: :test
    gem "ff", path: "ff"
  TEXT
  sources = names.map { "PATH\n  remote: #{it}\n  specs:\n    #{it} (1.0)\n\n" }.join
  put "#{root}/Gemfile.lock", "#{sources}PLATFORMS\n  ruby\n\nDEPENDENCIES\n#{names.map { "  #{it}!\n" }.join}"
  ENV.update("BUNDLE_GEMFILE" => "#{root}/Gemfile", "BUNDLE_WITHOUT" => "test")
  require "bundler/setup"
  Bundler.require(:default, :extra, :test)
end
