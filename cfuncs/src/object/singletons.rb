# nil as a number.

class NilClass
  def to_r = 0r
  def rationalize(_tolerance = nil) = 0r
  def to_c = 0i
end
