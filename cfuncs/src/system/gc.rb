# The settings and counters of the collector.
module GC
  class << self
    def stat(key = nil)
      case key
      when nil then __counters
      when Symbol then __counters.fetch(key) { raise ArgumentError, "unknown key: #{key}" }
      when Hash then key.update(__counters)
      else raise TypeError, "non-hash or symbol given"
      end
    end

    # The collector has no settings that a program can change.
    def config(settings = nil)
      unless settings.nil? || Hash === settings
        raise ArgumentError, "wrong argument type #{settings.class} (expected Hash)"
      end
      raise ArgumentError, %(Attempting to set read-only key "Implementation") if settings&.key?(:implementation)
      { implementation: "lazuli" }
    end

    def stress = @__stress || false

    def stress=(stress)
      __set_stress(@__stress = stress)
      stress
    end

    # Pauses are always timed, since that is nearly free.
    def measure_total_time = !@__hides_time

    def measure_total_time=(measures)
      @__hides_time = !measures
      measures
    end
  end
end
