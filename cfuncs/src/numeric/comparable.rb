# The comparisons that are worth inlining together with a class's own `<=>`.
module Comparable
  def <(other) = __sign_against(other) < 0
  def <=(other) = __sign_against(other) <= 0
  def >(other) = __sign_against(other) > 0
  def >=(other) = __sign_against(other) >= 0
  def between?(least, most) = __sign_against(least) >= 0 && __sign_against(most) <= 0

  def clamp(least, most = (is_range = true))
    return __clamp_to_range(least) if is_range
    unless Integer === self && Integer === least && Integer === most && least <= most
      return __clamp_between(least, most)
    end

    self < least ? least : (self > most ? most : self)
  end

  primitive def sign_against(other)
    result = self <=> other
    Integer === result ? result : __sign_of(result, other)
  end
end
