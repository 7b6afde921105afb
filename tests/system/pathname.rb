require "tmpdir"

paths = ["", ".", "..", "/", "a", "a/", "a/b", "/a/b/", "./a", "../a", "a/..", "a/.", "a/./b//c", "/..", "a/../..", "x.tar.gz", ".rc"]
paths.map { Pathname(it) }.each do |path|
  p [path.cleanpath, path.cleanpath(true), path.parent, path.sub_ext(".z"), *path.ascend].map(&:to_s), path.each_filename.to_a
  p paths.map { (path + it).to_s }
  p paths.map { path.relative_path_from(it).to_s rescue $!.class }
end
p %w[a.b a/b a].map { Pathname(it) }.sort, Pathname("a").join("b", "/c", "d"), Pathname("ab").sub(/(a)/) { $1.upcase }

Dir.mktmpdir do |name|
  root = Pathname(name)
  (root / "a/b").mkpath
  file = root / "a/b/note.txt"
  file.write("one\ntwo\n")
  (root / "link").make_symlink(file)
  p file.readlines(chomp: true), file.size, (root / "link").realpath == file.realpath, root.children(false).sort
  p root.glob("**/*.txt").map { it.relative_path_from(root) }, (root / "a/b").empty?, file.open(&:gets)
  require "pathname"
  p root.find.map { it.relative_path_from(root).to_s }
  (root / "a").rmtree
  p root.children(false)
end
