class OptionParser
  # One layer of options. A name in a higher layer hides the same name below.
  class List
    # The switches by their names without dashes, all entries in the order of the help, and the types of arguments.
    attr_reader :short, :long, :list, :atype

    def initialize
      @short = {}
      @long = {}
      @list = []
      @atype = {}
    end

    def accept(type, pattern = nil, &converter)
      raise TypeError, "has no 'match'" if pattern && !pattern.respond_to?(:match)

      converter ||= pattern.method(:convert).to_proc if pattern.respond_to?(:convert)
      @atype[type] = [pattern, converter]
    end

    def reject(type) = @atype.delete(type)
    def append(entry, *names) = @list.push(enter(entry, *names))
    def prepend(entry, *names) = @list.unshift(enter(entry, *names))
    def each_option(&) = @list.each(&)

    private

    def enter(entry, shorts = nil, longs = nil, negation = nil, negated_names = nil)
      shorts&.each { |name| @short[name] = entry }
      longs&.each { |name| @long[name] = entry }
      negated_names&.each { |name| @long[name] = negation }
      entry
    end
  end
end
