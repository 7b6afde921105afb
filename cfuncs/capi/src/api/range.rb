# Ranges, arithmetic sequences and times.

# (VALUE, VALUE, bool) -> VALUE
def rb_range_new(first, last, excludes_end) = Range.new(first, last, excludes_end)

def sequence_parts(value)
  if Enumerator::ArithmeticSequence === value
    [value.begin, value.end, value.step, value.exclude_end?]
  elsif Range === value || (Kernel === value && %i[begin end exclude_end?].all? { |name| value.respond_to?(name) })
    [value.begin, value.end, 1, value.exclude_end?]
  end
end

def time_parts(time, units, is_interval)
  return [time.__to_i, time.__nsec * units / 1_000_000_000] if Time === time && !is_interval
  raise TypeError, "can't convert #{time.__class} into time#{" interval" if is_interval}" unless Numeric === time
  raise ArgumentError, "time interval must not be negative" if is_interval && time < 0

  seconds, rest = time.divmod(1)
  (seconds.to_i * units + (Float === rest ? (rest * units).round : (rest * units).to_i)).divmod(units)
end

# The two greatest values of an int stand for UTC and for local time.
def time_with_offset(seconds, nanoseconds, offset)
  time = __rb_time_nano_new(seconds, nanoseconds)
  return time if offset == (2**31) - 1
  return time.utc if offset == (2**31) - 2
  raise ArgumentError, "utc_offset out of range" if offset.abs >= 86_400

  time.localtime(offset)
end

# (long, long) -> VALUE
def rb_time_new(seconds, microseconds) = Time.__at(seconds, microseconds)

# (long, long) -> VALUE
def rb_time_nano_new(seconds, nanoseconds) = Time.__at(seconds, nanoseconds, :nanosecond)

def rb_time_num_new(seconds, offset) = Time.__at(seconds, in: offset)
def rb_time_utc_offset(time) = time.__utc_offset
