# Folders. An open one holds an IO for its descriptor, and reads all its names at once.
class Dir
  include Enumerable

  class << self
    def pwd = File.__current_folder.force_encoding(Encoding.default_external)
    alias getwd pwd
    def home(user = nil) = File.__home_of(user || "")
    def exist?(path) = File.directory?(path)
    def empty?(path) = File.stat(path).directory? && __children(path).empty?
    def mkdir(path, mode = 0o777) = __sys_mkdir(path, mode)
    def rmdir(path) = __sys_rmdir(path)
    alias delete rmdir
    alias unlink rmdir
    def chroot(path) = __sys_chroot(path)
    def entries(path, **) = __open(path, **) { it.to_a }
    def children(path, **) = __open(path, **) { it.children }
    def foreach(path, **, &block) = block ? __entries(path, **).each(&block) && nil : __enumerator(:foreach, path, **)

    def each_child(path, **, &block)
      block ? __children(path, **).each(&block) && nil : __enumerator(:each_child, path, **)
    end

    def for_fd(fd) = __allocate.__hold(__as_descriptor(fd), nil, nil)
    def [](*patterns, base: nil, sort: true) = __glob(patterns.size == 1 ? patterns[0] : patterns, base:, sort:)

    def open(path, **)
      folder = new(path, **)
      return folder unless defined?(yield)
      begin
        yield folder
      ensure
        folder.close
      end
    end

    def glob(patterns, given_flags = 0, flags: given_flags, base: nil, sort: true, &block)
      raise ArgumentError, "expected true or false as sort: #{sort.inspect}" unless sort == true || sort == false
      if String === patterns && patterns.encoding.ascii_compatible? && patterns.b.include?("\0")
        raise ArgumentError, "nul-separated glob pattern is deprecated"
      end
      found = (Array.try_convert(patterns) || [patterns]).flat_map { __search(it, flags, base || "") }
      block ? found.each(&block) && nil : found
    end

    def chdir(path = (missing = true))
      path = ENV["HOME"] || ENV["LOGDIR"] || raise(ArgumentError, "HOME/LOGDIR not set") if missing
      path = File.path(path)
      Dir.__check_visits(defined?(yield))
      return __sys_chdir(path) unless defined?(yield)

      previous = __pwd
      Dir.__visit(-> { __sys_chdir(previous) }) { __sys_chdir(path) && yield(path) }
    end

    def fchdir(fd)
      Dir.__check_visits(defined?(yield))
      return __change_to(fd) unless defined?(yield)

      Dir.open(".") { |previous| Dir.__visit(-> { __change_to(previous.fileno) }) { __change_to(fd) && yield } }
    end

    primitive

    def change_to(fd)
      __sys_fchdir(fd)
    rescue SystemCallError => error
      raise error.class, "fchdir", cause: nil
    end

    # All threads share the working folder, so one of them must not change it while another is in a block of `chdir`.
    def check_visits(has_block)
      return unless @__visitor&.alive?

      complaint = "conflicting chdir during another chdir block"
      raise complaint unless @__visitor.equal?(Thread.current)

      warn(complaint, uplevel: 0) unless has_block
    end

    def visit(way_back)
      outer = @__visitor
      begin
        @__visitor = Thread.current
        yield
      ensure
        @__visitor = outer
        way_back.call
      end
    end
  end

  def initialize(path, encoding: nil)
    path = File.path(path)
    encoding &&= Encoding.find(encoding)
    __hold(__sys_open_folder(path), path, encoding)
  end

  def path = @__path&.dup
  alias to_path path
  def inspect = "#<#{self.class}:#{@__path}>"
  def fileno = __descriptor
  def chdir(&) = Dir.fchdir(__descriptor, &)
  def children = __rewind.__names.map { __import(it) } - [".", ".."]
  def each_child(&block) = block ? __children.each(&block) && self : __enumerator(:each_child)
  def tell = __descriptor && @__position
  alias pos tell

  def close
    @__io.close
  rescue SystemCallError => error
    raise error.class, "closedir", cause: nil
  end

  def read
    name = __names[@__position] or return
    @__position += 1
    __import(name)
  end

  def each
    return __enumerator(:each) unless defined?(yield)
    __rewind
    while (name = __read)
      yield name
    end
    self
  end

  def seek(position)
    @__position = __descriptor && __as_long(position)
    self
  end

  def pos=(position)
    __seek(position)
    position
  end

  def rewind
    @__names = nil
    __seek(0)
  end

  primitive

  def hold(fd, path, encoding)
    @__names = __sys_entries(fd) unless path
    @__io, @__path, @__encoding, @__position = IO.__for_fd(fd), path, encoding, 0
    self
  end

  def descriptor
    raise IOError, "uninitialized Dir" unless @__io
    @__io.closed? ? raise(IOError, "closed directory") : @__io.fileno
  end

  def names = __descriptor && @__names ||= __sys_entries(__descriptor)
  def import(name) = __internalize(name.dup.force_encoding(@__encoding || Encoding.default_external))
end
