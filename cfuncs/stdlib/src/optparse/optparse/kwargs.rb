require_relative "../optparse"

class OptionParser
  # Declares an option for each keyword of a method, whose value is stored in `values`.
  def define_by_keywords(values, method, **parts)
    method.parameters.each do |kind, name|
      next unless %i[key keyreq].include?(kind)

      argument = kind == :key ? "[#{name.upcase}]" : name.upcase
      define("--#{name}=#{argument}", *parts[name]) { |value| values[name] = value }
    end
    values
  end
end
