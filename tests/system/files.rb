require "tmpdir"

def try
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

p File.join("a/", "/b", ["c"]), File.basename("/a/b.tar.gz", ".*"), File.dirname("/a/b/"), File.extname(".rc")
p File.expand_path("../x", "/a/b"), File.fnmatch?("**/*.{rb,rs}", "a/b/c.rs", File::FNM_PATHNAME | File::FNM_EXTGLOB)

Dir.mktmpdir do |folder|
  Dir.chdir(folder) do
    p File.write("text", "één\ntwo\r\n\n\nlast")
    p File.readlines("text"), File.readlines("text", chomp: true), File.readlines("text", ""), File.read("text", 3, 6)
    File.open("text", "r+") do |file|
      p file.getc, file.gets(2), file.pos, file.gets, $_, file.lineno
      file.write("TWO")
      file.rewind
      file.ungetc("<")
      p file.read, file.eof?, file.read(1), file.size
      try { file.readline }
    end
    File.open("latin", "w:iso-8859-1") { it.puts "é" }
    p File.binread("latin"), File.read("latin", encoding: "iso-8859-1:utf-8")
    File.open("latin", "a") { |file| file << 1 << :a; try { file.read } }
    try { File.open("missing") }
    try { File.open("text", "wx") }
    try { File.open("text", "q") }
    try { File.open("text") { it }.read }

    Dir.mkdir("sub")
    File.rename("latin", "sub/moved.txt")
    File.symlink("sub", ".link")
    p Dir["**/*"], Dir.glob("*/*.txt", File::FNM_DOTMATCH).sort, Dir.children(".").sort, File.readlink(".link")
    p File.ftype(".link"), File.directory?(".link"), File.size("sub/moved.txt"), File.exist?("latin")
    try { Dir.rmdir("sub") }
  end
end

IO.pipe do |reader, writer|
  p reader.read_nonblock(1, exception: false), IO.select([reader], nil, nil, 0)
  writer.puts 1, [2, [nil]]
  writer.printf("%03d", 7)
  writer.close
  p reader.each_line.to_a
end
