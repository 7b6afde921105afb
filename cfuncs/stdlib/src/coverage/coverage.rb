# builtin: true

# Counts how often the lines, branches and methods run, of the files that are loaded after it is set up.
module Coverage
  # The sites of one path, from its file and its `eval`s, laid out as a result.
  class Report
    Site = Struct.new(:kind, :hits, :rank, :place, :arm)

    def initialize(path)
      @path = path
      @last_line = 0
      @sites = []
    end

    def add(last_line, sites)
      @last_line = [@last_line, last_line].max
      @sites.concat(sites.map { |fields| Site.new(*fields) })
    end

    def lines
      of_kind(:line).each_with_object(Array.new(@last_line)) do |site, counts|
        counts[site.place - 1] = (counts[site.place - 1] || 0) + site.hits
      end
    end

    def oneshot_lines = of_kind(:line).select { |site| site.hits > 0 }.sort_by(&:rank).map(&:place)

    def branches
      id = -1
      numbered = ->((kind, *span)) { [kind, id += 1, *span] }
      of_kind(:branch).group_by(&:place).to_h do |choice, arms|
        [numbered.call(choice), arms.to_h { |site| [numbered.call(site.arm), site.hits] }]
      end
    end

    # `owners` has the modules that have a method, by its path, line and name.
    def methods_in(owners)
      of_kind(:method).each_with_object({}) do |site, counts|
        name, line = site.place
        owners[[@path, line, name]]&.each { |owner| counts[[owner, *site.place]] = site.hits }
      end
    end

    private

    def of_kind(kind) = @sites.select { |site| site.kind == kind }
  end
  private_constant :Report

  class << self
    def supported?(mode)
      raise TypeError, "wrong argument type #{mode.class} (expected Symbol)" unless Symbol === mode

      %i[lines oneshot_lines branches methods eval].include?(mode)
    end

    def setup(options = (is_plain = true))
      raise "coverage measurement is already setup" if @__state

      @__modes = is_plain ? nil : modes_of(options)
      lines, oneshot, *others = %i[lines oneshot_lines branches methods eval].map { |mode| @__modes&.include?(mode) }
      __coverage_set_up(is_plain || lines || oneshot, *others)
      @__state = :suspended
      nil
    end

    def start(...)
      setup(...)
      resume
    end

    def resume
      raise "coverage measurement is not set up yet" unless @__state
      raise "coverage measurement is already running" if running?

      @__state = :running
      __coverage_run(true)
    end

    def suspend
      raise "coverage measurement is not running" unless running?

      @__state = :suspended
      __coverage_run(false)
    end

    def running? = @__state == :running

    def peek_result
      raise "coverage measurement is not enabled" unless @__state

      owners = method_owners if @__modes&.include?(:methods)
      reports.transform_values do |report|
        next report.lines unless @__modes

        modes = @__modes - [:eval]
        modes.to_h { |mode| [mode, mode == :methods ? report.methods_in(owners) : report.__send__(mode)] }
      end.freeze
    end

    def result(options = { stop: true, clear: true })
      found = peek_result
      stops, clears = as_hash(options).values_at(:stop, :clear)
      warn("stop implies clear", uplevel: 0) if stops && !clears
      __coverage_clear if clears
      @__state = __coverage_stop if stops
      found
    end

    def line_stub(path)
      text = File.read(path)
      stub = Array.new(text.each_line.count)
      __coverage_lines(text, path.to_s).each { |line| stub[line - 1] = 0 }
      stub
    end

    private

    def as_hash(options)
      Hash.try_convert(options) or raise TypeError, "no implicit conversion of #{options.class} into Hash"
    end

    def modes_of(options)
      return %i[lines branches methods eval] if options == :all

      options = as_hash(options)
      raise "cannot enable lines and oneshot_lines simultaneously" if options[:lines] && options[:oneshot_lines]

      %i[lines oneshot_lines branches methods eval].select { |mode| options[mode] }
    end

    # A file that is loaded again starts afresh.
    def reports
      __coverage_units.each_with_object({}) do |(path, is_eval, last_line, sites), all|
        all[path] = Report.new(path) unless is_eval && all.key?(path)
        all[path].add(last_line, sites)
      end
    end

    def method_owners
      names, find = %i[instance_methods instance_method].map { |name| Module.instance_method(name) }
      hidden = Module.instance_method(:private_instance_methods)
      ObjectSpace.each_object(Module).with_object({}) do |owner, found|
        (names.bind_call(owner, false) + hidden.bind_call(owner, false)).each do |name|
          method = find.bind_call(owner, name)
          (found[[*method.source_location&.first(2), name]] ||= []) << owner if method.original_name == name
        end
      end
    end
  end
end
