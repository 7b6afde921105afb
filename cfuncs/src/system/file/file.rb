# Opening and changing files.
class File < IO
  class << self
    def stat(path) = Stat.__of(File.path(path), true, "rb_file_s_stat")
    def lstat(path) = Stat.__of(File.path(path), false, "rb_file_s_lstat")
    def ftype(path) = Stat.__of(File.path(path), false, "rb_file_s_ftype").ftype
    def atime(path) = Stat.__of(path, true, "rb_file_s_atime").atime
    def mtime(path) = Stat.__of(path, true, "rb_file_s_mtime").mtime
    def ctime(path) = Stat.__of(path, true, "rb_file_s_ctime").ctime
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

    def realpath(path, base = nil)
      path = File.path(path)
      __sys_realpath(__beneath(base, path)).force_encoding(path.encoding)
    end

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
end
