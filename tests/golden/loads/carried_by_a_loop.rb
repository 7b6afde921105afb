class Body
  def initialize
    @speed = 0.0
  end

  def subject(steps)
    step = 0
    while step < steps
      @speed += 0.5
      step += 1
    end
  end
end

body = Body.new
100.times { body.subject(1) }
