# What the system knows of a file.
class File < IO
  class Stat
    include Comparable

    primitive def self.of(target, follows_links = true, step = nil)
      fields = __sys_stat(target, follows_links, step)
      __allocate.__hold(fields) if fields
    end

    def initialize(path) = __hold(__sys_stat(File.path(path), true, "rb_stat_init"))

    def dev = __fields[0]
    def ino = __fields[1]
    def mode = __fields[2]
    def nlink = __fields[3]
    def uid = __fields[4]
    def gid = __fields[5]
    def rdev = __fields[6]
    def size = __fields[7]
    def blksize = __fields[8]
    def blocks = __fields[9]
    def atime = Time.at(__fields[10], __fields[11], :nanosecond)
    def mtime = Time.at(__fields[12], __fields[13], :nanosecond)
    def ctime = Time.at(__fields[14], __fields[15], :nanosecond)
    def birthtime = raise(NotImplementedError, "birthtime() function is unimplemented for File::Stat")
    def dev_major = dev >> 8 & 0xfff
    def dev_minor = dev & 0xff | dev >> 12 & 0xfff00
    def rdev_major = rdev >> 8 & 0xfff
    def rdev_minor = rdev & 0xff | rdev >> 12 & 0xfff00

    def file? = mode >> 12 == 8
    def directory? = mode >> 12 == 4
    def symlink? = mode >> 12 == 10
    def pipe? = mode >> 12 == 1
    def chardev? = mode >> 12 == 2
    def blockdev? = mode >> 12 == 6
    def socket? = mode >> 12 == 12
    def setuid? = mode & 0o4000 != 0
    def setgid? = mode & 0o2000 != 0
    def sticky? = mode & 0o1000 != 0
    def zero? = size == 0
    def size? = size.nonzero?
    def owned? = uid == Process.euid
    def grpowned? = gid == Process.egid || Process.groups.include?(gid)
    def readable? = __allows?(4, Process.euid)
    def writable? = __allows?(2, Process.euid)
    def executable? = __allows?(1, Process.euid)
    def readable_real? = __allows?(4, Process.uid)
    def writable_real? = __allows?(2, Process.uid)
    def executable_real? = __allows?(1, Process.uid)
    def world_readable? = (mode & 0o777 if mode & 4 != 0)
    def world_writable? = (mode & 0o777 if mode & 2 != 0)
    def <=>(other) = (mtime <=> other.mtime if Stat === other)

    def ftype
      { 8 => "file", 4 => "directory", 2 => "characterSpecial", 6 => "blockSpecial", 1 => "fifo", 10 => "link",
        12 => "socket" }.fetch(mode >> 12, "unknown")
    end

    def inspect
      return "#<#{self.class}: uninitialized>" unless @__fields

      "#<#{self.class} dev=0x#{dev.to_s(16)}, ino=#{ino}, mode=0#{mode.to_s(8)}, nlink=#{nlink}, " \
        "uid=#{uid}, gid=#{gid}, rdev=0x#{rdev.to_s(16)}, size=#{size}, blksize=#{blksize}, blocks=#{blocks}, " \
        "atime=#{atime.inspect}, mtime=#{mtime.inspect}, ctime=#{ctime.inspect}>"
    end

    primitive

    def fields = @__fields || raise(TypeError, "uninitialized File::Stat")

    def hold(fields)
      @__fields = fields
      self
    end

    def allows?(right, user)
      return mode & 0o111 != 0 || right != 1 if user == 0
      mode >> (uid == user ? 6 : grpowned? ? 3 : 0) & right != 0
    end
  end
end
