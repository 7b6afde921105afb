require "logger"
require "stringio"
require "tmpdir"
require_relative "show"

out = StringIO.new
logger = Logger.new(out, progname: "app", level: :info, datetime_format: "T")
logger.debug { raise "not run" }
logger.info("plain")
logger.warn("part") { "from a block" }
logger.error(ArgumentError.new("bad"))
logger.add(9, { a: 1 })
logger.with_level(:debug) { logger.debug("inside") && Thread.new { logger.debug("another thread") }.join }
logger.formatter = ->(severity, _time, name, message) { "#{severity} #{name} #{message}\n" }
logger.fatal(nil)
logger << "raw\n"
puts out.string.gsub("##{Process.pid}", "#PID")
p logger.info?, logger.debug?
show { logger.level = "loud" }

Dir.mktmpdir do |folder|
  rotating = Logger.new("#{folder}/log", 3, 100)
  5.times { |number| rotating << "#{number.to_s * 60}\n" }
  rotating.close
  Dir.children(folder).sort.each { |name| p [name, File.readlines("#{folder}/#{name}").map { |line| line[0] }] }
end
time = Time.local(2024, 12, 31, 13)
%w[daily weekly monthly].each do |period|
  times = [Logger::Period.next_rotate_time(time, period), Logger::Period.previous_period_end(time, period)]
  puts times.map { |moment| moment.strftime("%F %T") }.join(" ")
end
