class Square
  def initialize = @side = 3
  def subject = @side * @side
end

square = Square.new
round = 0
square.subject while (round += 1) < 60
