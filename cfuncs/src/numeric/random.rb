# How Random is marshalled.
class Random
  private def marshal_dump = [__state, __left, __seed]

  private def marshal_load(dumped)
    raise TypeError, "wrong argument type #{dumped.class} (expected Array)" unless Array === dumped
    raise ArgumentError, "wrong dump data" unless dumped.size.between?(1, 3)

    __restore(dumped[0], dumped[1] || 1, dumped[2] || 0)
    self
  end
end
