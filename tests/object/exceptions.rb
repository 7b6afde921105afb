class Refused < StandardError
  def initialize(message = "refused", code: 0)
    super(message)
    @code = code
  end
  attr_reader :code
end

def inner = raise(Refused.new(code: 7))

def outer
  inner
rescue Refused
  raise ArgumentError, "wrapped"
end

begin
  outer
rescue => error
  p error, error.cause, error.cause.code, $!.equal?(error)
  p error.cause.backtrace_locations.map { [it.lineno, it.label] }
  error.set_backtrace(["a.rb:1", "b.rb:2"])
  error.cause.set_backtrace("c.rb:3")
  puts error.full_message(highlight: false)
  p error.full_message(highlight: true, order: :bottom), $@
end
p $!

def raised
  yield
rescue Exception => error
  error
end

p raised { raise }, raised { raise 1 }, raised { raise "a", cause: Refused.new }.cause
p raised { raise Refused, "two\nlines" }.then { [it, it.detailed_message] }
p raised { 1.nothing(2) }.then { [it.name, it.receiver, it.args] }
p raised { KeyError.new("k", key: 1).receiver }, KeyError.new("k", key: 1).key
p raised { require "no/such/library" }.path
p raised { { a: 1 } => { b: } }.message, raised { [1, 2] => [_] }.message
p Refused.new.exception("other").message, Refused.new == Refused.new

def Warning.warn(message, category: nil) = p([message, category])
warn "one", ["two"], category: :experimental
warn "silent", category: :deprecated
p raised { exit 3 }.then { [it.status, it.success?] }, SystemExit.new(false, "why").then { [it.status, it.message] }
