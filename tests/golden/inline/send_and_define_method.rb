define_method(:double) { |value| value + value }
def subject(value) = respond_to?(:double) ? send(:double, value) : 0
round = 0
subject(round) while (round += 1) < 60
