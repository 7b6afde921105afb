# A subclass of Set sees each member that comes or goes, whichever method brings it.
class Names < Set
  attr_reader :dropped

  def initialize(...)
    @dropped = []
    super
  end

  def add(name) = super(name.downcase)
  alias << add

  def delete(name)
    @dropped << name
    super(name.downcase)
  end
end

names = Names["Ann", "BOB"]
p names, names | ["CY"], names - ["ANN"], names & ["ann"], names ^ ["DI", "BOB"], names.dup.replace(["EVE"])
p names.add?("FAY"), names.dup.map!(&:upcase), names.classify(&:size).transform_values(&:class), names.flatten
p names.reject! { |name| name == "bob" }, names.select! { true }, names.keep_if { |name| name < "b" }, names.dropped

class Plain < Set::CoreSet
  def add(name) = super(name.downcase)
end
p Plain["A"].merge(["B"]).to_a, Set.constants
p Marshal.load(Marshal.dump(names)).then { |copy| [copy, copy.dropped] }
