require "delegate"
require "tmpdir"

# A file with a name of its own, which is removed when the object is collected or the program ends.
class Tempfile < DelegateClass(File)
  VERSION = "0.3.1".freeze

  # The file on disk. A Tempfile and its copies share one, and the last of them to go removes the file.
  class Entry
    attr_reader :path

    def initialize(path)
      @path = path
      ObjectSpace.define_finalizer(self, Entry.remover(File.expand_path(path), Process.pid))
    end

    # A forked child leaves the file to its parent.
    def self.remover(path, owner) = proc { remove(path) if Process.pid == owner }

    def self.remove(path)
      File.unlink(path)
    rescue Errno::ENOENT
      nil
    end

    def unlink
      return unless @path

      Entry.remove(@path)
      ObjectSpace.undefine_finalizer(self)
      @path = nil
      true
    end
  end
  private_constant :Entry

  class << self
    def open(*arguments, **options)
      tempfile = new(*arguments, **options)
      return tempfile unless block_given?

      begin
        yield tempfile
      ensure
        tempfile.close
      end
    end

    # Gives a plain File. It is removed only after the block, or at once if it is anonymous.
    def create(basename = "", folder = nil, mode: 0, anonymous: false, **options)
      file = make_file(basename, folder, mode, options)
      file = without_name(file, options) if anonymous
      return file unless block_given?

      begin
        yield file
      ensure
        file.close
        Entry.remove(file.path) unless anonymous
      end
    end

    private

    def make_file(basename, folder, mode, options)
      file = nil
      Dir::Tmpname.create(basename, folder, **options) do |path, _, rest|
        file = File.new(path, mode | File::RDWR | File::CREAT | File::EXCL, **rest, perm: 0o600)
      end
      file
    end

    def without_name(file, options)
      File.unlink(file.path)
      file.autoclose = false
      File.new(file.fileno, File::RDWR, **options.except(:max_try), path: File.join(File.dirname(file.path), ""))
    end
  end

  def initialize(basename = "", folder = nil, mode: 0, **options)
    warn "Tempfile.new doesn't call the given block.", uplevel: 1 if block_given?
    super(Tempfile.__send__(:make_file, basename, folder, mode, options))
    @mode = mode | File::RDWR
    @options = options.except(:max_try)
    @entry = Entry.new(__getobj__.path)
  end

  # Opens it again, from its start.
  def open
    _close
    __setobj__(File.new(__getobj__.path, @mode, **@options))
  end

  def close(unlinks = false)
    _close
    unlink if unlinks
  end

  def close! = close(true)
  def unlink = @entry.unlink
  alias delete unlink
  def path = @entry.path
  def size = closed? ? File.size(__getobj__.path) : __getobj__.size
  alias length size
  def inspect = "#<#{self.class}:#{path}#{" (closed)" if closed?}>"
  alias to_s inspect

  protected

  def _close = __getobj__.close
end
