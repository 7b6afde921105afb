# Stepping from one number to another, which Range shares.
class Numeric
  def step(limit = (no_limit = true; nil), stride = (no_stride = true; 1), to: (no_to = true), by: (no_by = true))
    raise ArgumentError, "to is given twice" unless no_to || no_limit
    raise ArgumentError, "step is given twice" unless no_by || no_stride

    last = no_to ? limit : to
    unit = no_by ? stride : by
    raise ArgumentError, "step can't be 0" if unit == 0

    unless defined?(yield)
      arguments = no_limit ? [] : (no_stride ? [limit] : [limit, stride])
      return __step_enumerator(last, unit, arguments, {**(no_by ? {} : {by:}), **(no_to ? {} : {to:})})
    end

    if Integer === self && Integer === last && Integer === unit
      number = self
      while unit > 0 ? number <= last : number >= last
        yield number
        number += unit
      end
    else
      raise TypeError, "step must be numeric" if unit.nil? && no_by

      __each_step(last, unit || 1, false) { |value| yield value }
    end
    self
  end

  primitive def step_enumerator(last, unit, arguments, keywords)
    unit = 1 if unit.nil?
    unless Numeric === unit && (last.nil? || Numeric === last)
      return __enumerator(:step, *arguments, **keywords) { __count_steps(last, unit, false) }
    end

    arguments.__push(keywords) unless keywords.__empty?
    Enumerator::ArithmeticSequence.__build(self, :step, arguments, self, last, unit, false)
  end

  # A nil `last` is no limit.
  primitive def each_step(last, unit, excludes_last)
    is_endless_complex = last.nil? && (Complex === self || Complex === unit)
    ascends = is_endless_complex || __ascends_by?(unit)
    if !is_endless_complex && (Float === self || Float === last || Float === unit)
      return __each_float_step(last, unit, excludes_last) { |number| yield number }
    end

    number = self
    until !last.nil? && ((ascends ? number > last : number < last) || excludes_last && number == last)
      yield number
      number += unit
    end
  end

  # Multiplies instead of adding, so that errors do not pile up.
  primitive def each_float_step(last, unit, excludes_last)
    first = Kernel.__Float(self)
    unit = Kernel.__Float(unit)
    last = last.nil? ? unit * Float::INFINITY : Kernel.__Float(last)
    count = first.__count_float_steps(last, unit, excludes_last)
    return count > 0 && yield(first) if unit.__infinite?

    index = 0
    while index < count
      number = index * unit + first
      yield !excludes_last && (unit < 0 ? number < last : number > last) ? last : number
      index += 1
    end
  end

  primitive def ascends_by?(unit)
    return unit > 0 if unit.respond_to?(:>)

    raise TypeError, "0 can't be coerced into #{unit.class}"
  end

  primitive def count_steps(last, unit, excludes_last)
    ascends = __ascends_by?(unit)
    return Float::INFINITY if last.nil? && !(Integer === unit && unit.__abs == 1) || unit == 0

    self > last unless Numeric === last
    if Float === self || Float === last || Float === unit
      return Kernel.__Float(self).__count_float_steps(Kernel.__Float(last), Kernel.__Float(unit), excludes_last)
    end
    return 0 if ascends ? self > last : self < last

    steps = (last - self).div(unit)
    excludes_last && self + steps * unit == last ? steps : steps + 1
  end
end

class Float
  # Allows for the rounding error of the division, up to half a step.
  primitive def count_float_steps(last, unit, excludes_last)
    return (unit > 0 ? self <= last : self >= last) ? 1 : 0 if unit.__infinite?

    steps = (last - self) / unit
    return steps > 0 ? INFINITY : 0 unless steps.__finite?

    slack = (__abs + last.__abs + (last - self).__abs) / unit.__abs * EPSILON
    slack = 0.5 if slack > 0.5
    return steps < 0 ? 0 : ((steps + slack).__floor + 1).__to_f.__to_i unless excludes_last
    return 0 if steps <= 0

    count = steps < 1 ? 1 : (steps - slack).__floor + 1
    following = count * unit + self
    (unit > 0 ? following < last : following > last) ? count + 1 : count
  end
end
