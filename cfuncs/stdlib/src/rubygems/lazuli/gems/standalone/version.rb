module Gem
  # Numbers and words between dots. A word marks a prerelease, and sorts before any number.
  class Version
    include Comparable

    def self.correct?(text) = text.to_s.match?(/\A\s*(?:\d+(?:\.[0-9a-zA-Z]+)*(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?)?\s*\z/)
    def self.create(given) = Version === given || given.nil? ? given : new(given)

    attr_reader :version
    alias to_s version

    def initialize(text)
      raise ArgumentError, "Malformed version number string #{text}" unless Version.correct?(text)
      text = text.to_s.strip
      @version = (text.empty? ? "0" : text.gsub("-", ".pre.")).freeze
    end

    def segments = @version.scan(/\d+|[a-z]+/i).map { it.match?(/\d/) ? it.to_i : it }
    def prerelease? = @version.match?(/[a-z]/i)
    def release = prerelease? ? Version.new(numbers.join(".")) : self
    def inspect = "#<Gem::Version #{@version.inspect}>"
    def hash = canonical_segments.hash
    def eql?(other) = Version === other && @version == other.version
    def approximate_recommendation = "~> #{[*numbers, 0].first(2).join(".")}#{".a" if prerelease?}"
    def marshal_dump = [@version]
    def marshal_load(fields) = initialize(fields[0])

    def bump
      *kept, last = numbers.size > 1 ? numbers[..-2] : numbers
      Version.new([*kept, last + 1].join("."))
    end

    def canonical_segments
      [numbers, segments.drop(numbers.size)].flat_map { |part| part.reverse.drop_while { it == 0 }.reverse }
    end

    def <=>(other)
      other = Version.new(other) if String === other && Version.correct?(other)
      Locator.compare_versions(@version, other.version) if Version === other
    end

    private def numbers = segments.take_while { Integer === it }
  end

  # Conditions on a version, such as "~> 1.2" and "!= 1.2.5".
  class Requirement
    class BadRequirementError < ArgumentError; end

    def self.default = new
    def self.create(*given) = given.size == 1 && Requirement === given[0] ? given[0] : new(*given)

    def self.parse(condition)
      return ["=", condition] if Version === condition
      operator, version = condition.to_s.match(/\A\s*(!=|>=|<=|~>|[=<>])?\s*(\d\S*)\s*\z/)&.captures
      raise BadRequirementError, "Illformed requirement [#{condition.inspect}]" unless version && Version.correct?(version)
      [operator || "=", Version.new(version)]
    end

    attr_reader :requirements

    def initialize(*conditions)
      conditions = conditions.flatten.compact.flat_map { Requirement === it ? it.as_list : it }.uniq
      @requirements = (conditions.empty? ? [">= 0"] : conditions).map { Requirement.parse(it) }
    end

    def satisfied_by?(version)
      raise ArgumentError, "Need a Gem::Version: #{version.inspect}" unless Version === version
      as_list.all? { Locator.satisfies?(version.version, it) }
    end
    alias === satisfied_by?
    alias =~ satisfied_by?

    def as_list = @requirements.map { it.join(" ") }
    def to_s = as_list.join(", ")
    def none? = as_list == [">= 0"]
    def exact? = @requirements.map(&:first) == ["="]
    def prerelease? = @requirements.any? { it.last.prerelease? }
    def ==(other) = Requirement === other && as_list.sort == other.as_list.sort
    def hash = as_list.sort.hash
  end

  class Dependency
    attr_reader :name, :requirement, :type

    def initialize(name, *conditions)
      @type = Symbol === conditions.last ? conditions.pop : :runtime
      @name, @requirement = name, Requirement.new(conditions)
    end

    def match?(name, version) = @name === name && @requirement.satisfied_by?(Version.create(version))
    def matching_specs = Specification.find_all_by_name(@name, @requirement)
    def to_spec = Specification.find_by_name(@name, @requirement)
    def to_s = "#{@name} (#{@requirement})"
  end
end
