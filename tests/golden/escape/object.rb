Point = Struct.new(:x, :y) do
  def +(other) = Point.new(x + other.x, y + other.y)
end

def subject(x) = (Point.new(x, 1.0) + Point.new(2.0, x)).y
round = 0
subject(round * 0.5) while (round += 1) < 60
