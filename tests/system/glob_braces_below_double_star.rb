# Braces after ** are matched in one sorted walk, so nothing is listed twice, and "." is not listed.
require "tmpdir"
Dir.mktmpdir do |dir|
  Dir.mkdir("#{dir}/sub")
  %w[a.yml b.rb c.yml sub/d.rb .rc].each { File.write("#{dir}/#{it}", "") }
  ["**/*.{rb,yml}", "**/{d,a}.*", "**/*{.rb,b.rb}", "**/.*", "**/{.*,*}"].each { p [it, Dir.glob(it, base: dir)] }
  p Dir.glob("**/{.*,*}", File::FNM_DOTMATCH, base: dir)
end
