# A path as a value. It is loaded on first use.
class Pathname
  VERSION = "0.4.0"
  SEPARATOR_PAT = %r{/}

  def self.pwd = new(Dir.pwd)
  def self.getwd = new(Dir.pwd)

  def self.glob(*, **, &block)
    paths = Dir.glob(*, **).map { new(it) }
    block ? paths.each(&block) && nil : paths
  end

  def initialize(path)
    path = path.to_path if !(String === path) && path.respond_to?(:to_path)
    path = String.try_convert(path) or raise TypeError, "Pathname.new requires a String, #to_path or #to_str"
    raise ArgumentError, "pathname contains null byte" if path.b.include?("\0")
    @path = path.dup
  end

  def to_s = @path.dup
  alias to_path to_s
  def inspect = "#<Pathname:#{@path}>"
  def hash = @path.hash
  def ==(other) = Pathname === other && @path == other.to_s
  alias === ==
  alias eql? ==

  # A folder's contents sort right after it.
  def <=>(other) = (@path.tr("/", "\0") <=> other.to_s.tr("/", "\0") if Pathname === other)

  def freeze
    @path.freeze
    super
  end

  def absolute? = @path.start_with?("/")
  def relative? = !absolute?
  def root? = @path.match?(%r{\A/+\z})
  def parent = self + ".."
  def each_filename(&) = block_given? ? names.each(&) && nil : to_enum(__method__)
  def descend(&) = block_given? ? ascend.reverse_each(&) && nil : to_enum(__method__)
  def sub_ext(extension) = self.class.new(@path.delete_suffix(File.extname(@path)) + extension)
  def fnmatch?(pattern, *) = File.fnmatch?(pattern, @path, *)
  alias fnmatch fnmatch?

  # The block sees the match as its own `$~`.
  def sub(*arguments, &block)
    return self.class.new(@path.sub(*arguments)) unless block
    edited = @path.sub(*arguments) do |matched|
      block.binding.eval("proc { $~ = _1 }").call($~) if block.source_location
      yield matched
    end
    self.class.new(edited)
  end

  def ascend
    return to_enum(__method__) unless block_given?
    yield self
    rest = @path.sub(%r{(?<=[^/])/+\z}, "")
    while (last = rest.rindex(%r{(?<=/)[^/]}))
      rest = rest[0, last].sub(%r{(?<=[^/])/+\z}, "")
      yield self.class.new(rest)
    end
  end

  # Leading `.` and `..` of the other path are resolved against this one. The rest of both stays as it is written.
  def +(other)
    right = Pathname(other).to_s
    return Pathname.new(right) if right.start_with?("/")
    left = @path
    loop do
      right = right.sub(%r{\A(?:\.(?:/+|\z))+}, "")
      left = left.sub(%r{(?:(?<![^/])\.(?:/+|\z))+\z}, "")
      break unless right.match?(%r{\A\.\.(?:/|\z)}) && !left.empty? && File.basename(left) != ".."
      left, right = left.sub(%r{[^/]+/*\z}, ""), right.sub(%r{\A\.\./*}, "")
    end
    return Pathname.new(right.empty? ? "." : right) if left.empty?
    left = left.sub(%r{(?<=[^/])/+\z}, "")
    Pathname.new(right.empty? ? left : File.join(left, right))
  end
  alias / +

  def join(*others) = others.empty? ? self : self + others.map { Pathname(it) }.reverse.inject { |right, left| left + right }

  # With `consider_symlink`, `..` stays, since the name before it may be a link.
  def cleanpath(consider_symlink = false)
    kept = []
    names.each do |name|
      next if name == "." || name == ".." && kept.empty? && absolute?
      name == ".." && !consider_symlink && !kept.empty? && kept.last != ".." ? kept.pop : kept << name
    end
    ending = @path[%r{/\.?(?=/*\z)}] if consider_symlink && !kept.empty? && kept.last != ".."
    ending = "/." if ending && names.last == "."
    self.class.new(absolute? || !kept.empty? ? "#{"/" if absolute?}#{kept.join("/")}#{ending}" : ".")
  end

  def relative_path_from(base)
    base = (base.is_a?(Pathname) ? base : Pathname.new(base)).cleanpath
    if absolute? != base.absolute?
      raise ArgumentError, "different prefix: #{(absolute? ? "/" : "").inspect} and #{base.to_s.inspect}"
    end
    own, theirs = [cleanpath, base].map { it.names - ["."] }
    shared = own.zip(theirs).take_while { |mine, other| mine == other }.size
    raise ArgumentError, "base_directory has ..: #{base.to_s.inspect}" if theirs.drop(shared).include?("..")
    steps = [".."] * (theirs.size - shared) + own.drop(shared)
    Pathname.new(steps.empty? ? "." : steps.join("/"))
  end

  %i[atime binread binwrite birthtime blockdev? chardev? ctime directory? executable? executable_real? exist? extname
     file? ftype grpowned? lstat mtime open owned? pipe? read readable? readable_real? readlines rename setgid? setuid?
     size size? socket? stat sticky? symlink? sysopen truncate world_readable? world_writable? writable? writable_real?
     write zero?].each do |name|
    define_method(name) { |*arguments, **options, &block| File.public_send(name, @path, *arguments, **options, &block) }
  end

  %i[basename dirname expand_path readlink realdirpath realpath].each do |name|
    define_method(name) { |*arguments| self.class.new(File.public_send(name, @path, *arguments)) }
  end

  { chmod: :chmod, lchmod: :lchmod, chown: :chown, lchown: :lchown, utime: :utime, lutime: :lutime, make_link: :link,
    make_symlink: :symlink }.each do |name, on_file|
    define_method(name) { |*arguments| File.public_send(on_file, *arguments, @path) }
  end

  def split
    parts = File.split(@path)
    raise TypeError, "wrong argument type #{parts.inspect} (expected Array)" unless Array === parts

    parts.map { self.class.new(it) }
  end

  def each_line(...) = File.foreach(@path, ...)
  def empty? = directory? ? Dir.empty?(@path) : File.empty?(@path)
  def mkdir(*) = Dir.mkdir(@path, *)
  def rmdir = Dir.rmdir(@path)
  def opendir(&) = Dir.open(@path, &)
  def entries = Dir.entries(@path).map { self.class.new(it) }
  def each_entry(&) = block_given? ? entries.each(&) && nil : to_enum(__method__)
  def each_child(with_directory = true, &) = children(with_directory).each(&)
  def unlink = directory? && !symlink? ? Dir.unlink(@path) : File.unlink(@path)
  alias delete unlink

  def children(with_directory = true)
    Dir.children(@path).map { self.class.new(with_directory && @path != "." ? File.join(@path, it) : it) }
  end

  def glob(pattern, flags = 0, &block)
    paths = Dir.glob(pattern, flags, base: @path).map { self + it }
    block ? paths.each(&block) && nil : paths
  end

  def mkpath(mode: nil)
    descend do |folder|
      next if folder.directory?
      folder.mkdir
      folder.chmod(mode) if mode
    rescue Errno::EEXIST
      raise unless folder.directory?
    end
    self
  end

  def mountpoint?
    own, above = lstat, parent.lstat
    own.dev != above.dev || own.ino == above.ino
  rescue Errno::ENOENT
    false
  end

  protected attr_reader :path

  protected def names = @path.split("/").reject(&:empty?)
end
