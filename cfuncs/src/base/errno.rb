# The exceptions for failed system calls. Their subclasses are made in Rust.
class SystemCallError < StandardError
  def self.new(*args)
    return super unless equal?(SystemCallError)
    raise ArgumentError, "wrong number of arguments (given #{args.size}, expected 1..3)" unless (1..3).cover?(args.size)
    message, code, function = args.size == 1 && Integer === args[0] ? [nil, args[0]] : args
    code = __as_int(code) unless code.nil?
    known = code && __class_for(code)
    known ? known.new(message, function) : super(message, code, function)
  end

  def self.===(other)
    return true if super
    return false if equal?(SystemCallError) || !other.respond_to?(:errno)
    other.errno == self::Errno
  end

  def initialize(message = nil, *args)
    code, function = instance_of?(SystemCallError) ? args : [self.class::Errno, args[0]]
    text = code ? __describe(code) : "unknown error"
    text = "#{text}#{" @ #{function}" if function} - #{__as_string(message)}" unless message.nil?
    @__errno = code
    super(text)
  end

  def errno = @__errno
end
