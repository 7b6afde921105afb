# Reading and writing whole files, and Kernel's shortcuts to IO.
class IO
  class << self
    def read(path, length = nil, offset = nil, **options)
      offset &&= __as_long(offset)
      raise ArgumentError, "negative offset #{offset} given" if offset&.negative?
      __with_file(path, RDONLY, options) do |file|
        file.__seek(offset) if offset
        file.__read(length)
      end
    end

    def binread(path, length = nil, offset = nil)
      __with_file(path, "rb", {}) do |file|
        file.__seek(offset) if offset
        file.__read(length)
      end
    end

    def readlines(path, *args, chomp: false, **options)
      path, args = File.path(path), __line_arguments(*args)
      __with_file(path, RDONLY, options) { it.__readlines(*args, chomp:) }
    end

    def foreach(path, *args, chomp: false, **options, &block)
      return __enumerator(:foreach, path, *args, chomp:, **options) unless block
      path, args = File.path(path), __line_arguments(*args)
      raise ArgumentError, "invalid limit: 0 for foreach" if args[1] == 0
      __with_file(path, RDONLY, options) { it.__each_line(*args, chomp:, &block) }
      $_ = nil
    end

    def write(path, text, offset = nil, **options) = __write_file(path, text, offset, options, false)
    def binwrite(path, text, offset = nil, **options) = __write_file(path, text, offset, options, true)

    primitive

    def with_file(path, mode, options, &)
      path = File.path(path)
      if (args = options[:open_args])
        return Hash === args.last ? File.open(path, *args[0...-1], **args.last, &) : File.open(path, *args, &)
      end
      File.__allocate.__open_path(path, (mode unless options[:mode]), options).__closing(&)
    end

    def write_file(path, text, offset, options, is_binary)
      __with_file(path, WRONLY | CREAT | (offset ? 0 : TRUNC), options) do |file|
        file.__binmode if is_binary
        file.__seek(offset) if offset
        file.__write(text)
      end
    end
  end

  primitive def closing
    yield self
  ensure
    __close
  end
end

module Kernel
  def display(out = $stdout)
    out.write(self)
    nil
  end

  module_function

  def putc(character) = $stdout.putc(character)
  def select(*) = IO.__select(*)

  def pp(*objects)
    Kernel.require "pp" unless defined?(PP)
    objects.each { PP.pp(it) }
    objects.size > 1 ? objects : objects[0]
  end

  def open(target, *args, **options, &block)
    return File.open(File.path(target), *args, **options, &block) unless target.respond_to?(:to_open)
    opened = target.to_open(*args, **options)
    return opened unless block
    begin
      yield opened
    ensure
      opened.close if opened.respond_to?(:close)
    end
  end

  def test(command, path, other = nil)
    case command = Integer === command ? command.chr : command[0]
    when "A" then File.atime(path)
    when "M" then File.mtime(path)
    when "C" then File.ctime(path)
    when "-" then File.identical?(path, other)
    when "=", "<", ">"
      File.exist?(path) && File.exist?(other) && (File.mtime(path) <=> File.mtime(other)) == "<=>".index(command) - 1
    else
      question = {
        b: :blockdev?, c: :chardev?, d: :directory?, e: :exist?, f: :file?, g: :setgid?, G: :grpowned?, k: :sticky?,
        l: :symlink?, o: :owned?, O: :owned?, p: :pipe?, r: :readable?, R: :readable_real?, s: :size?, S: :socket?,
        u: :setuid?, w: :writable?, W: :writable_real?, x: :executable?, X: :executable_real?, z: :zero?
      }[command.to_sym]
      question ? File.__send__(question, path) : raise(ArgumentError, "unknown command '#{command}'")
    end
  end

  primitive def define_data(path, offset, encoding)
    data = path ? File.new(path).tap { it.seek(offset) } : STDIN
    Object.const_set(:DATA, data.set_encoding(encoding))
  end
end
