# The settings of threads, their groups, and what yields while holding something.
class Thread
  class << self
    def exit = __current.__kill
    def abort_on_exception = !!Thread.__settings[:aborts]
    def report_on_exception = !Thread.__settings[:is_quiet]
    def pending_interrupt?(...) = __current.__pending_interrupt?(...)

    def abort_on_exception=(aborts)
      Thread.__settings[:aborts] = aborts
    end

    def report_on_exception=(reports)
      Thread.__settings[:is_quiet] = !reports
    end

    def handle_interrupt(mask)
      Kernel.__raise ArgumentError, "block is needed." unless defined?(yield)
      mask = Hash.try_convert(mask) || Kernel.__raise(TypeError, "no implicit conversion of #{mask.class} into Hash")
      unless (mask.values - %i[immediate on_blocking never]).empty?
        Kernel.__raise ArgumentError, "unknown mask signature"
      end
      begin
        __mask(mask.dup)
        yield
      ensure
        __mask(nil)
      end
    end

    primitive def settings = @__settings ||= {}
  end

  def run
    __wakeup
    Thread.__pass
    self
  end

  def key?(name) = __locals.key?(__as_symbol(name))
  def keys = __locals.keys

  def fetch(name, default = (missing = true))
    warn("block supersedes default value argument", uplevel: 0) if defined?(yield) && !missing
    __locals.fetch(__as_symbol(name)) do
      next yield(name) if defined?(yield)
      missing ? Kernel.__raise(KeyError.new("key not found: #{name.inspect}", receiver: self, key: name)) : default
    end
  end

  def thread_variable_get(name) = (name = __as_symbol(name)) && @__variables&.[](name)
  def thread_variable?(name) = !__thread_variable_get(name).nil?
  def thread_variables = @__variables&.keys || []

  def thread_variable_set(name, value)
    Kernel.__raise FrozenError.new("can't modify frozen thread locals", receiver: self) if frozen?
    name, @__variables = __as_symbol(name), @__variables || {}
    value.nil? ? @__variables.delete(name) : @__variables[name] = value
    value
  end

  def name = @__name
  def group = @__group || ThreadGroup::Default
  def abort_on_exception = !!@__aborts
  def report_on_exception = !@__is_quiet
  def pending_interrupt?(kind = Object) = __pending_classes.any? { it <= kind }
  # Every thread runs on the process's first native one.
  def native_thread_id = (Process.pid if __alive?)

  def name=(name)
    unless name.nil?
      name = __as_string(name)
      unless name.encoding.ascii_compatible?
        Kernel.__raise ArgumentError, "ASCII incompatible encoding (#{name.encoding})"
      end
      Kernel.__raise ArgumentError, "string contains null byte" if name.include?("\0")
    end
    @__name = name && -name
  end

  def abort_on_exception=(aborts)
    @__aborts = aborts
  end

  def report_on_exception=(reports)
    @__is_quiet = !reports
  end

  def to_s
    plain = Kernel.instance_method(:to_s).bind_call(self)
    text = "#{plain.chop}#{"@#{@__name}" if @__name}#{__root.__place} #{__state}>"
    text.ascii_only? ? text.b : text
  end
  alias inspect to_s

  primitive

  def set_group(group) = @__group = group

  def inherit(parent)
    Kernel.__raise ThreadError, "can't start a new thread (frozen thread group)" if parent.__group.frozen?
    @__group, @__is_quiet = parent.__group, !Thread.__report_on_exception
  end

  # Tells whether the exception is to be raised in the main thread too.
  def failed(exception)
    unless @__is_quiet
      heading = "#{__inspect} terminated with exception (report_on_exception is true):"
      $stderr.write("#{heading}\n#{exception.full_message.chomp}\n")
    end
    @__aborts || Thread.__abort_on_exception || $DEBUG
  end

  def close_scheduler
    name = %i[scheduler_close close].find { __scheduler.respond_to?(it) } if __scheduler
    __scheduler.__send__(name) if name
  ensure
    __set_scheduler(nil)
  end

  class Mutex
    def synchronize
      Kernel.__raise ThreadError, "must be called with a block" unless defined?(yield)
      __lock
      begin
        yield
      ensure
        __unlock
      end
    end
  end

  class Queue
    def freeze = Kernel.__raise(TypeError, "cannot freeze #{inspect}")
    def marshal_dump = Kernel.__raise(TypeError, "can't dump #{self.class}")
  end

  class ConditionVariable
    def marshal_dump = Kernel.__raise(TypeError, "can't dump #{self.class}")
  end
end

class ThreadGroup
  def list = Thread.__list.select { it.__group.equal?(self) }
  def enclosed? = !!@__is_enclosed

  def enclose
    @__is_enclosed = true
    self
  end

  def add(thread)
    { "to" => self, "from" => thread.__group }.each do |direction, group|
      state = group.frozen? ? "frozen" : ("enclosed" if group.enclosed?)
      raise ThreadError, "can't move #{direction} the #{state} thread group" if state
    end
    thread.__set_group(self)
    self
  end
end
