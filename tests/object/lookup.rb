# Aliases, protected methods and refinements, where modules are prepended and singleton classes are involved.
def attempt
  p yield
rescue NameError, TypeError => error
  puts "#{error.class}: #{error.message.gsub(/0x\h+/, "0x")}"
end

module Wrap
  def go = [:wrap, *super]
  def other = [:other, *super]
end

class Root
  def go = [:root]
end

class Job < Root
  def go = [:own, *super]
  alias before go
  prepend Wrap
  alias saved go
  alias saved_again saved
  alias other go
end

class Urgent < Job
  alias inherited_alias go
end

class Service
  def self.go = [:own]

  class << self
    prepend Wrap
    alias saved go
  end
end
p Array.new(400) { %i[before saved saved_again other].map { Job.new.send(_1) } }.uniq
p Urgent.new.inherited_alias, Service.saved
p Enumerator.produce(Job.new.method(:other)) { _1.super_method or raise StopIteration }.map(&:call)

class Account
  def peek(other) = other.secret
end
mine = Account.new
class << mine
  protected def secret = 42
end
attempt { Array.new(400) { mine.peek(mine) }.uniq }
attempt { Account.new.peek(mine) }

class Early
  def text = "own"
end

class Late
  def text = "own"
end

module Around
  def text = "around #{super}"
end

class Box; end
Early.prepend(Around)

module Polish
  [Early, Late].each { |target| refine(target) { def text = "refined #{super}" } }
  refine(Integer) { def to_s = "number" }
  refine(String) { def shout(tail = "!") = upcase + tail }
  refine Box do
    def heavier?(other) = weight > other.weight
    protected def weight = 1
  end
end
Late.prepend(Around)
Integer.prepend(Module.new { def to_s(*) = super() })

def keep(&block) = block
def with_two = yield("a", "?")
using Polish
p Array.new(400) { [Early.new.text, Late.new.text, 1.to_s] }.uniq
attempt { Box.new.heavier?(Box.new) }
attempt { Box.new.weight }
attempt { [%w[a].map(&:shout), keep(&:shout).call("b"), with_two(&:shout), keep(&:shout).lambda?] }
attempt { [keep(&:shout).arity, keep(&:shout).inspect[/\(&:shout\)/], keep(&:shout).call("c", ".")] }
attempt { :shout.then { keep(&_1).call("d") } }

# A copy of a builtin is the same method in hot code as in cold.
class NilClass
  define_method(:plain_nil?, Kernel.instance_method(:nil?))
end
p Array.new(400) { nil.plain_nil? }.uniq

module Mixin
  def visit = Object.new.instance_eval { super() }
end
Host = Class.new(Root) { include Mixin }
attempt { Host.new.visit }

# Whether a missing method was called without a receiver.
[-> { 1.absent(2) }, -> { absent(2) }, -> { 1.puts }, -> { 1.send(:absent) }, -> {
  1.public_send(:absent)
}].each do |call|
  call.call
rescue NoMethodError => error
  p error.private_call?
end
