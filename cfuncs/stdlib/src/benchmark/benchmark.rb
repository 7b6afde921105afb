# Times blocks, and prints the times as a table.
module Benchmark
  VERSION = "0.5.0".freeze

  # The CPU times of this process and of its children, and the elapsed time, in seconds.
  class Tms
    CAPTION = "      user     system      total        real\n".freeze
    FORMAT = "%10.6u %10.6y %10.6t %10.6r\n".freeze
    DIRECTIVES = { "u" => :utime, "y" => :stime, "U" => :cutime, "Y" => :cstime, "t" => :total, "r" => :real }.freeze
    private_constant :DIRECTIVES

    attr_reader :utime, :stime, :cutime, :cstime, :real, :total, :label

    def initialize(utime = 0.0, stime = 0.0, cutime = 0.0, cstime = 0.0, real = 0.0, label = nil)
      @label = label.to_s
      assign(utime, stime, cutime, cstime, real)
    end

    def add(&) = self + Benchmark.measure(&)
    def add!(&) = tap { assign(*add(&).times) }
    def +(other) = combine(other, &:+)
    def -(other) = combine(other, &:-)
    def *(other) = combine(other, &:*)
    def /(other) = combine(other, &:/)
    def to_s = format
    def to_a = [label, *times]
    def to_h = { label:, utime:, stime:, cutime:, cstime:, real: }

    # Knows `%u`, `%y`, `%U`, `%Y`, `%t`, `%r` and `%n`, beside the directives of `Kernel#format`.
    def format(template = nil, *arguments)
      text = (template || FORMAT).gsub(/(%[-+.\d]*)([uyUYtrn])/) do
        flags, letter = Regexp.last_match.captures
        next Kernel.format("#{flags}s", label) if letter == "n"

        number = Kernel.format("#{flags}f", public_send(DIRECTIVES[letter]))
        letter == "r" ? "(#{number})" : number
      end
      template ? text % arguments : text
    end

    protected

    def times = [utime, stime, cutime, cstime, real]

    private

    def assign(*times)
      @utime, @stime, @cutime, @cstime, @real = times
      @total = utime + stime + cutime + cstime
    end

    def combine(other)
      operands = Tms === other ? other.times : [other] * 5
      Tms.new(*times.zip(operands).map { |own, operand| yield own, operand })
    end
  end

  CAPTION = Tms::CAPTION
  FORMAT = Tms::FORMAT

  # What `bmbm` yields: it collects the blocks, to run them later.
  class Job
    attr_reader :list, :width

    def initialize(width)
      @width = width
      @list = []
    end

    def item(label = "", &block)
      raise ArgumentError, "no block" unless block

      @width = [@width, label.to_s.size].max
      @list << [label.to_s, block]
      self
    end
    alias report item
  end

  # What `bm` yields: it times each block at once.
  class Report
    attr_reader :list, :width, :format

    def initialize(width = 0, format = nil)
      @width = width
      @format = format
      @list = []
    end

    def item(label = "", *, &)
      @width = [@width, label.to_s.size].max
      Benchmark.measure(label, &).tap { |times| @list << times }
    end
    alias report item
  end

  module_function

  # The block may return more times, such as totals, which are shown under `labels`.
  def benchmark(caption = "", label_width = nil, format = nil, *labels)
    report = Report.new((label_width || 0) + 1, format)
    extras = yield report
    print " " * report.width + caption unless caption.empty?
    report.list.each { |times| print times.label.ljust(report.width), times.format(format) }
    (Array === extras ? extras.grep(Tms) : []).each do |times|
      print (labels.shift || times.label).ljust(report.width), times.format(format)
    end
    $stdout.flush
    report.list
  end

  def bm(label_width = 0, *labels, &) = Benchmark.benchmark(CAPTION, label_width, FORMAT, *labels, &)

  # Runs everything twice, so that the second round starts from a warm process.
  def bmbm(width = 0)
    yield job = Job.new(width)
    width = job.width + 1
    run = lambda do |label, block|
      print label.ljust(width)
      Benchmark.measure(label, &block).tap { |times| $stdout.print(times.format) || $stdout.flush }
    end
    puts "Rehearsal ".ljust(width + CAPTION.size, "-")
    total = job.list.sum(Tms.new) { |entry| run.call(*entry) }
    puts " #{total.format("total: %tsec")}".rjust(width + CAPTION.size, "-"), ""
    print " " * width + CAPTION
    job.list.map do |entry|
      GC.start
      run.call(*entry)
    end
  end

  def measure(label = "", &)
    before = Process.times
    real = Benchmark.realtime(&)
    Tms.new(*Process.times.to_a.zip(before.to_a).map { |after, earlier| after - earlier }, real, label)
  end

  def realtime
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    yield
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
  end

  def ms(&) = Benchmark.realtime(&) * 1000
end
