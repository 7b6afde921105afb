class Particle
  def initialize
    @position = 0.0
  end

  def subject(step)
    @position = step * 0.5
    @position < 1.0
  end
end

particle = Particle.new
100.times { particle.subject(1.5) }
