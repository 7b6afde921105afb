# Each file is found once, in the order of one sorted walk below `**`.
require "pathname"
require "tmpdir"

Dir.mktmpdir do |folder|
  %w[a/a/b a/b/a/b a-b/x.rb b/lib/y.rb b/lib/x.rb .hidden/x.rb c.rb].each do |path|
    Pathname("#{folder}/#{path}").dirname.mkpath
    File.write("#{folder}/#{path}", "")
  end
  File.symlink("b", "#{folder}/link")
  [
    "**/a/**/b", "**/lib/{y,x}.rb", "{b,a-b}/**/*.rb", "*/lib/{y,x}.rb", "**/{lib/y,c}.rb", "**/", "**/*/", "**/**/b",
    "**/{b,lib}/*", "link/**/*", "**/.*/*", "*/..", "a//*", "**/[ab]", "**/{,x}{.rb,b}", "{**/x,c}.rb", "**"
  ].each do |pattern|
    p [pattern, Dir.glob(pattern, base: folder)]
    p Dir.glob(pattern, File::FNM_DOTMATCH, base: folder)
  end
end
