# Times the core methods on Lazuli and on CRuby with YJIT, and prints them side by side.
require_relative "cases"

module CoreMethods
  USAGE = "Usage: vm bench/core_methods/compare.rb VM RUBY [PART_OF_A_NAME ...]"
  ROUNDS = Integer(ENV.fetch("BENCH_ROUNDS", 2))
  GROWTH_MARGIN = 2

  Timing = Data.define(:seconds, :checksums) do
    def growth = seconds.last / seconds.first

    # Less cost per call makes the same work seem to grow faster, so what is compared is the order of growth: constant
    # where the other's time less than doubles, and otherwise linear or as steep as the other's.
    def outgrows?(other) = growth > GROWTH_MARGIN * (other.growth < 2 ? other.growth : [other.growth, 10].max)
  end

  # Each case has a process of its own.
  def self.time(command, name)
    output = IO.popen([*command, File.join(__dir__, "measure.rb"), name], &:read)
    abort "#{name} failed on #{command.first}" unless $?.success?
    rows = output.lines(chomp: true).map { it.split("\t") }
    Timing.new(rows.map { Float(it[2]) }, rows.map(&:last))
  end

  def self.best(timings) = timings.first.with(seconds: timings.map(&:seconds).transpose.map(&:min))

  abort USAGE if ARGV.size < 2
  vm, ruby, *parts = ARGV
  names = CASES.keys.select { |name| parts.empty? || parts.any? { name.include?(it) } }
  abort "No case has such a name.\n#{USAGE}" if names.empty?

  row = "%-24s%12s%12s%10s%10s%10s%10s"
  puts format(row, "", "Lazuli", "YJIT", "speed-up", "speed-up", "growth,", "growth,")
  puts format(row, "case", "n = 100", "n = 100", "n = 100", "n = 1000", "Lazuli", "YJIT")
  results = names.to_h do |name|
    own, other = Array.new(ROUNDS) { [time([vm], name), time([ruby, "--yjit"], name)] }.transpose.map { best(it) }
    abort "#{name} gives different results" unless own.checksums == other.checksums
    speed_ups = other.seconds.zip(own.seconds).map { |theirs, ours| theirs / ours }
    times = [own, other].map { format("%.2f µs", it.seconds.first * 1e6) }
    puts format(row, name, *times, *[*speed_ups, own.growth, other.growth].map { format("%.2fx", it) })
    $stdout.flush
    [name, { speed_ups:, outgrows: own.outgrows?(other) }]
  end

  means = results.values.map { it[:speed_ups] }.transpose.map { |all| Math.exp(all.sum { Math.log(it) } / all.size) }
  lowest = results.min_by(3) { |_, result| result[:speed_ups].min }
  outgrowing = results.select { |_, result| result[:outgrows] }.keys
  puts format(row, "geometric mean of #{results.size}", "", "", *means.map { format("%.2fx", it) }, "", "")
  puts "Lowest: #{lowest.map { |name, result| format("%s %.2fx", name, result[:speed_ups].min) }.join(", ")}"
  puts "A worse order of growth than on CRuby: #{outgrowing.empty? ? "none" : outgrowing.join(", ")}"
end
