# The process, and trace points.

def before_exit(&block) = Kernel.__at_exit(&block)

def rb_last_status_get = Process.__last_status

def trace_point(bits, &block)
  names = %i[line class end call return c_call c_return raise b_call b_return thread_begin thread_end fiber_switch
             script_compiled rescue]
  raise NotImplementedError, "the collector's events are not implemented" if bits >> names.size != 0

  TracePoint.new(*names.select.with_index { |_, at| bits[at] == 1 }, &block)
end

def rb_tracepoint_enable(point) = point.enable
def rb_tracepoint_disable(point) = point.disable
def rb_tracepoint_enabled_p(point) = point.enabled?
