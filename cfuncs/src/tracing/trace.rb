# Turning a TracePoint on and off, and the older `set_trace_func`, which is built on it.

class TracePoint
  def self.trace(*events, &) = __new(*events, &).__tap(&:enable)

  # CRuby keys this by RubyVM, with the counts of active and of deleted hooks.
  def self.stat = { TracePoint => [__enabled_count, 0] }

  def enable(target: nil, target_line: nil, target_thread: :default)
    was_enabled = __enabled?
    if :default.__equal?(target_thread)
      target_thread = (Thread.__current if defined?(yield) && nil.__equal?(target) && nil.__equal?(target_line))
    end
    __start(target, target_line, target_thread)
    return was_enabled unless defined?(yield)
    begin
      yield
    ensure
      was_enabled ? __resume : __stop
    end
  end

  def disable
    was_enabled = __enabled?
    Kernel.__raise ArgumentError, "can't disable a targeting TracePoint in a block" if defined?(yield) && __targeting?
    __stop
    return was_enabled unless defined?(yield)
    begin
      yield
    ensure
      was_enabled ? __resume : __stop
    end
  end

  def inspect
    return "#<TracePoint:#{__enabled? ? "enabled" : "disabled"}>" unless __handling?
    place = "#{__path}:#{__lineno}"
    detail =
      case __event
      when :call, :return, :c_call, :c_return then "'#{__method_id}' #{place}"
      when :thread_begin, :thread_end then __self.inspect
      when :line then __method_id ? "#{place} in '#{__method_id}'" : place
      else place
      end
    "#<TracePoint:#{__event} #{detail}>"
  end

  primitive def self.calling(function, thread)
    Kernel.__raise TypeError, "trace_func needs to be Proc" unless Proc === function
    point = __new(:line, :call, :return, :c_call, :c_return, :class, :end, :raise) do |it|
      owner = it.__defined_class
      owner = owner.__attached_object if owner&.__singleton_class?
      function.call(it.__event.__name.__tr("_", "-"), it.__path, it.__lineno, it.__method_id, it.__binding, owner)
    end
    point.__start(nil, nil, thread)
    point
  end

  primitive def self.replace_function(function)
    @__function&.__stop
    @__function = nil
    @__function = __calling(function, nil) unless nil.__equal?(function)
    function
  end
end

module Kernel
  module_function def set_trace_func(function) = TracePoint.__replace_function(function)
end

class Thread
  def add_trace_func(function)
    (@__trace_points ||= []).__push(TracePoint.__calling(function, self))
    function
  end

  def set_trace_func(function)
    @__trace_points&.__each { it.__stop }&.__clear
    __add_trace_func(function) unless nil.__equal?(function)
  end
end
