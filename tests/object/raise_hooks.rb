# raise goes through an exception's own backtrace and set_backtrace, which error reporters override.
class Traced < StandardError
  attr_reader :seen

  def set_backtrace(lines)
    (@seen ||= []) << lines.class
    super
  end
end

class Filtered < StandardError
  def set_backtrace(lines) = super(["filtered", *lines.map(&:to_s)].first(2))
end

class Canned < StandardError
  def backtrace = ["canned"]
  def set_backtrace(_) = raise("not called")
end

def caught
  yield
rescue StandardError => error
  error
end
once = caught { raise Traced }
p once.seen, once.backtrace.first, once.backtrace_locations&.first.to_s
p caught { raise once }.seen
p caught { raise Traced, "given", ["here"] }.seen
p caught { raise Filtered }.backtrace, caught { raise Filtered }.backtrace_locations&.first.to_s
p caught { raise Canned }.backtrace
ZeroDivisionError.prepend(Module.new { def set_backtrace(_) = super(["hidden"]) })
p caught { 1 / 0 }.backtrace

# inspect lists the variables that the object had, though a value's inspect replaces them.
class Meddler
  def initialize(owner) = @owner = owner

  def inspect
    100.times { @owner.remove_instance_variable("@old_#{_1}") }
    3.times { GC.start }
    100.times { @owner.instance_variable_set("@new_#{_1}", 0) }
    "meddler"
  end
end
holder = Object.new
holder.instance_variable_set(:@first, Meddler.new(holder))
100.times { holder.instance_variable_set("@old_#{_1}", 1) }
p holder.inspect.scan("@new_").size
