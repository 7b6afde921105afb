Warning[:experimental] = false

IO.pipe do |reader, writer|
  buffer = IO::Buffer.for("hello, buffer\n")
  p buffer.write(writer, 5, 7)
  waiting = +""
  reader.ioctl(0x541B, waiting) # FIONREAD
  p waiting.unpack1("i")
  target = IO::Buffer.new(20)
  p target.read(reader, 1, 2)
  puts target.hexdump, target.hexdump(2, 5, 4)
end

def misspelt(first) = [1].each { |second| thrid }
p((misspelt(1) rescue $!.local_variables))
p Process::UID.from_name("root"), (Process::GID.from_name("no such group") rescue $!)
p Process::UID.change_privilege(Process.uid) == Process.euid, (Process::UID.switch rescue $!.class)
Process.maxgroups = 7
p Process.maxgroups, ((Process.groups = [0] * 8) rescue $!)
$0 = "retitled"
p File.read("/proc/self/cmdline").split("\0").first
p Random.ancestors.first(3), Random.new(1).method(:bytes).owner, Errno::EAUTH::Errno
p Class.new(Time).at(0).utc.year, IO::EINPROGRESSWaitReadable.ancestors.first(3)
p Time.dup.at(0).utc.year, ([1].lazy + [2]).class, (([1].concat([2], 3)) rescue $!.class)
p [[7] * 40, [-7] * 40, [2**29] * 40, [2**61] * 40, [0.5] * 40].map { it.sum(1) }, %i[a a b].tally({ a: 2**64, b: 2**60 })
