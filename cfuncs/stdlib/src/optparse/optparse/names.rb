class OptionParser
  # Matching what the user has typed against the names that there are.
  module Names
    module_function

    # Each word may be cut short: "d-r" stands for "dry-run".
    def abbreviated_by(typed, names, ignores_case: false)
      return [] unless typed.valid_encoding?

      source = Regexp.quote(typed).gsub(/\w+\b/) { |word| "#{word}\\w*" }
      pattern = Regexp.new("\\A#{source}", ignores_case)
      names.select { |name| pattern.match?(name.to_s) }
    end

    # The key of `table` that is meant. It yields if several could be, and the shortest is not the start of the others.
    def choose(typed, table, **options)
      shortest, *others = abbreviated_by(typed, table.keys, **options).sort_by { |name| name.to_s.size }
      is_clear = others.all? { |name| name.to_s.start_with?(shortest.to_s) || table[name] == table[shortest] }
      is_clear ? shortest : yield
    end

    def suggestion(typed, names)
      limit = (typed.size + 3) / 4
      near = names.select do |name|
        name != typed && (name.size - typed.size).abs <= limit && distance(typed, name) <= limit
      end
      "\nDid you mean?  #{near.join("\n#{" " * 15}")}" unless near.empty?
    end

    # How many characters have to be added, removed or changed.
    def distance(one, other)
      row = (0..other.size).to_a
      one.each_char do |character|
        above = row
        row = [above[0] + 1]
        other.each_char.with_index do |against, at|
          row << [row[at] + 1, above[at + 1] + 1, above[at] + (character == against ? 0 : 1)].min
        end
      end
      row.last
    end
  end
  private_constant :Names
end
