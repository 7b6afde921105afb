# Questions about a file. `File` answers them too.
module FileTest
  module_function

  def exist?(path) = __sys_mode(path, true) != 0
  def file?(path) = __sys_mode(path, true) >> 12 == 8
  def directory?(path) = __sys_mode(path, true) >> 12 == 4
  def symlink?(path) = __sys_mode(File.path(path), false) >> 12 == 10
  def pipe?(path) = __sys_mode(path, true) >> 12 == 1
  def chardev?(path) = __sys_mode(path, true) >> 12 == 2
  def blockdev?(path) = __sys_mode(path, true) >> 12 == 6
  def socket?(path) = __sys_mode(path, true) >> 12 == 12
  def setuid?(path) = __sys_mode(path, true) & 0o4000 != 0
  def setgid?(path) = __sys_mode(path, true) & 0o2000 != 0
  def sticky?(path) = __sys_mode(path, true) & 0o1000 != 0
  def readable?(path) = __sys_access(path, 4, true)
  def writable?(path) = __sys_access(path, 2, true)
  def executable?(path) = __sys_access(path, 1, true)
  def readable_real?(path) = __sys_access(path, 4, false)
  def writable_real?(path) = __sys_access(path, 2, false)
  def executable_real?(path) = __sys_access(path, 1, false)
  def world_readable?(path) = File::Stat.__of(path)&.world_readable?
  def world_writable?(path) = File::Stat.__of(path)&.world_writable?
  def owned?(path) = !!File::Stat.__of(path)&.owned?
  def grpowned?(path) = !!File::Stat.__of(path)&.grpowned?
  def size(path) = File::Stat.__of(path, true, "rb_file_s_size").size
  def size?(path) = File::Stat.__of(path)&.size?
  def zero?(path) = !!File::Stat.__of(path)&.zero?
  alias empty? zero?

  def identical?(path, other)
    left, right = File::Stat.__of(path), File::Stat.__of(other)
    !!left && !!right && left.dev == right.dev && left.ino == right.ino
  end
end
