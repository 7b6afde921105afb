# Trace points, and the frames that a debugger sees.

# In the order of their flags.
def event_names
  %i[line class end call return c_call c_return raise b_call b_return thread_begin thread_end fiber_switch
     script_compiled rescue]
end

def trace_point(flags, &block)
  raise NotImplementedError, "the collector's events are not implemented" if flags >> __event_names.size != 0

  TracePoint.new(*__event_names.select.with_index { |_, at| flags[at] == 1 }, &block)
end

def rb_tracepoint_enable(point) = point.enable
def rb_tracepoint_disable(point) = point.disable
def rb_tracepoint_enabled_p(point) = point.enabled?

# (VALUE) -> unsigned int
def lazuli_event_flag(point) = 1 << __event_names.index(point.event)

def lazuli_frame_locations(frames) = frames.map(&:first)

# (VALUE, long, int) -> VALUE
def lazuli_frame_part(frames, index, part)
  raise ArgumentError, "no such frame" unless index.between?(0, frames.size - 1)

  frames[index][part]
end
