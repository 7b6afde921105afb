# The storage of fibers, and the hooks for a scheduler of the program's own.
class Fiber
  class << self
    def [](name) = __current.__stored[__as_symbol(name)]
    def blocking? = __current.__blocking? && 1
    def scheduler = Thread.__current.__scheduler
    def current_scheduler = (__scheduler unless __current.__blocking?)
    def schedule(...) = (__scheduler || Kernel.__raise("No scheduler is available!")).fiber(...)

    def []=(name, value)
      name = __as_symbol(name)
      value.nil? ? __current.__stored.delete(name) : __current.__stored[name] = value
    end

    def blocking
      fiber = __current
      was_blocking = fiber.__blocking?
      fiber.__set_blocking(true)
      yield fiber
    ensure
      fiber.__set_blocking(was_blocking)
    end

    def set_scheduler(scheduler)
      missing = %i[block unblock io_wait kernel_sleep].find { !scheduler.respond_to?(it) } if scheduler
      Kernel.__raise ArgumentError, "Scheduler must implement ##{missing}" if missing
      if scheduler && !scheduler.respond_to?(:fiber_interrupt)
        warn("Scheduler should implement #fiber_interrupt", uplevel: 0)
      end
      Thread.__current.__close_scheduler
      Thread.__current.__set_scheduler(scheduler)
    end
  end

  def initialize(blocking: false, storage: true, pool: nil, &body)
    __set_up(blocking, &body)
    __replace_storage(storage) unless true.equal?(storage)
  end

  def storage = __check_current && __stored.dup

  def storage=(storage)
    __check_current && __replace_storage(storage)
  end

  def to_s = "#{Kernel.instance_method(:to_s).bind_call(self).chop}#{__place} (#{__status})>"
  alias inspect to_s

  primitive

  def place = (location = __body&.source_location) && " #{location[0]}:#{location[1]}"

  def check_current
    return true if equal?(Fiber.__current)
    Kernel.__raise ArgumentError, "Fiber storage can only be accessed from the Fiber it belongs to"
  end

  def replace_storage(storage)
    return __set_stored(nil) if storage.nil?
    Kernel.__raise TypeError, "storage must be a hash" unless Hash === storage
    Kernel.__raise FrozenError, "storage must not be frozen" if storage.frozen?
    storage.each_key do
      Kernel.__raise TypeError, "wrong argument type #{it.class} (expected Symbol)" unless Symbol === it
    end
    __set_stored(storage.compact)
  end
end
