# Reads by count leave the rest to whoever shares the descriptor, and copying goes through wrappers.
require "pathname"
require "stringio"
require "tmpdir"

IO.pipe do |reader, writer|
  writer.write("headbody")
  writer.close
  p reader.read(2), reader.readpartial(1), reader.sysread(1)
  p IO.popen("cat", in: reader, &:read)
end

Dir.mktmpdir do |folder|
  data = Array.new(50_000) { |number| "#{number}\n" }.join
  File.write(path = "#{folder}/data", data)
  File.open(path) do |file|
    p file.gets, file.read(100_000) == data[2, 100_000], file.pos
    p file.read(1 << 20) == data[100_002..], file.read(1), file.read
  end
  File.open(path) do |file|
    file.gets
    p IO.copy_stream(file, Pathname(folder) / "copy", 4), File.read("#{folder}/copy"), file.gets
    p IO.copy_stream(file, target = StringIO.new, 3, 20), target.string, file.gets
  end
  File.open("#{folder}/copy", "a") { |file| p IO.copy_stream(path, file << "x") }
  p File.read("#{folder}/copy") == "1\n2\nx#{data}"
  # As with a Tempfile, `to_path` says that `to_io` is all there is to it.
  File.open("#{folder}/copy", "w+") do |file|
    p IO.copy_stream(path, Struct.new(:to_io, :to_path).new(file, "unused"), 4), file.pread(9, 0)
  end
end
p File.read("/proc/self/status").start_with?("Name:")
