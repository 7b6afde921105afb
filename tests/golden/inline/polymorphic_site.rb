class One; def value = 1; end
class Two; def value = 2; end
def subject(object) = object.value
objects = [One.new, Two.new]
round = 0
subject(objects[round % 2]) while (round += 1) < 60
