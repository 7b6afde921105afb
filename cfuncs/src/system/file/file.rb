# Opening and changing files.
class File < IO
  class << self
    def stat(path) = Stat.__of(File.path(path), true, true)
    def lstat(path) = Stat.__of(File.path(path), false, true)
    def ftype(path) = __lstat(path).ftype
    def atime(path) = Stat.__of(path, true, true).atime
    def mtime(path) = Stat.__of(path, true, true).mtime
    def ctime(path) = Stat.__of(path, true, true).ctime
    def birthtime(path) = Time.at(*__sys_birthtime(path), :nanosecond)

    def delete(*paths) = paths.each { __sys_unlink(it) }.size
    alias unlink delete
    def rename(from, to) = __sys_rename(from, to)
    def link(from, to) = __sys_link(from, to)
    def symlink(from, to) = __sys_symlink(from, to)
    def readlink(path) = __sys_readlink(path).force_encoding(Encoding.default_external)
    def truncate(path, size) = __sys_truncate(path, size)
    def mkfifo(path, mode = 0o666) = __sys_mkfifo(path, mode)
    def chown(owner, group, *paths) = paths.each { __sys_chown(it, owner || -1, group || -1) }.size
    def lchown(owner, group, *paths) = paths.each { __sys_lchown(it, owner || -1, group || -1) }.size
    def utime(accessed, modified, *paths) = __set_times(accessed, modified, paths, true)
    def lutime(accessed, modified, *paths) = __set_times(accessed, modified, paths, false)
    def umask(mask = (missing = true)) = missing ? __sys_umask(0).tap { __sys_umask(it) } : __sys_umask(mask)
    def realpath(path, base = nil) = __sys_realpath(__beneath(base, File.path(path)))

    def chmod(mode, *paths)
      mode = __as_int(mode)
      paths.each { __sys_chmod(it, mode) }.size
    end

    def realdirpath(path, base = nil)
      __sys_realpath(path = __beneath(base, File.path(path)))
    rescue Errno::ENOENT
      symlink?(path) ? realdirpath(readlink(path), dirname(path)) : join(realpath(dirname(path)), basename(path))
    end

    primitive

    def beneath(base, path) = base && !path.start_with?("/") ? join(base, path) : path

    def set_times(accessed, modified, paths, follows_links)
      times = [accessed, modified].flat_map do |time|
        time = time.nil? ? Time.now : Time.at(time)
        [time.to_i, time.nsec]
      end
      paths.each { __sys_utime(it, times, follows_links) }.size
    end
  end

  def initialize(path, mode = nil, permissions = nil, **options)
    __refuse_block if defined?(yield)
    raise "reinitializing File" if __initialized?
    fd = Integer.try_convert(path) if permissions.nil? && !(String === path)
    fd ? __adopt(fd, mode, **options) : __open_path(File.path(path), mode, permissions, options)
  end

  def size = __flush.__stat.size
  def atime = __stat.atime
  def mtime = __stat.mtime
  def ctime = __stat.ctime
  def birthtime = __fileno && File.birthtime(__path)
  def lstat = __fileno && File.lstat(__path)
  def chmod(mode) = __sys_fchmod(__fileno, mode)
  def chown(owner, group) = __sys_fchown(__fileno, owner || -1, group || -1)

  def truncate(size)
    size = __as_long(size)
    __sys_ftruncate(__for_writing.__flush.__fileno, size)
  end

  # There is no way to wait for a lock and let other threads run, so it is tried again and again.
  def flock(operation)
    operation = __as_int(operation)
    __sys_flock(__flush.__fileno, operation | LOCK_NB)
  rescue Errno::EAGAIN
    return false if operation & LOCK_NB != 0
    Kernel.sleep(0.01)
    retry
  end

  primitive def open_path(path, mode, permissions, options)
    raise ArgumentError, "perm specified twice" if permissions && options[:perm]
    flags = __parse_mode(mode, options) || RDONLY
    fd = __open_descriptor(path, flags, permissions || options[:perm] || 0o666)
    __set_path(path)
    __start(fd, flags, options)
    __sys_mode(self, true) >> 12 == 8 && __move_to(0, SEEK_END) if flags & APPEND != 0 && flags & 3 == WRONLY
    self
  end

  # Opening a named pipe blocks until its other end is opened, which another thread may be about to do.
  primitive def open_descriptor(path, flags, permissions)
    return __sys_open(path, flags, permissions) unless __other_threads? && flags & NONBLOCK == 0 && File.pipe?(path)
    begin
      fd = __sys_open(path, flags | NONBLOCK, permissions)
    rescue Errno::ENXIO
      Kernel.sleep(0.01)
      retry
    end
    fd
  end
end
