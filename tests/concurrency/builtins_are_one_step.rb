# No thread switch cuts a builtin in two, yet every loop that a program can make endless lets others run.
require "timeout"

stayers = Array.new(1000) { Object.new }
clients = stayers.dup
Array.new(4) do
  Thread.new do
    40.times do
      clients.unshift(visitor = Object.new)
      clients.delete(visitor) { :missing }
    end
  end
end.each(&:join)
p [clients.size, (stayers - clients).size, clients.uniq.size]

# A trap runs between two calls, and so never sees half of one.
numbers = Array.new(20_000) { _1 % 2 }
seen = []
trap("USR1") { seen << numbers.count(0) }
parent = Process.pid
sender = fork do
  5.times do
    Process.kill("USR1", parent)
    sleep 0.005
  end
  exit!
end
numbers.delete(0)
Process.wait(sender)
p seen - [0, 10_000]

{
  loop: -> { loop { nil } },
  times: -> { (2**60).times { nil } },
  symbol_block: -> { (1..).each(&:itself) },
  cycle: -> { [1].cycle.include?(0) },
  counting: -> { (2**60).times.include?(-1) },
  pairs: -> { (1..2**60).each_cons(2).with_index.sum(0, &:size) },
  count: -> { (1..2**60).each_entry.count(0) },
  lazy: -> { (1..).lazy.reject(&:positive?).first },
  produce: -> { Enumerator.produce(0, &:succ).include?(-1) },
  step: -> { 1.step { nil } },
  folded: -> { (1..2**60).inject(:|) },
  filtered: -> { (1..2**60).grep(String) },
  slices: -> { (1..).each_slice(2).find(&:empty?) }
}.each do |name, work|
  Timeout.timeout(0.02, &->(_) { work.call })
rescue Timeout::Error
  puts "#{name} was stopped"
end
