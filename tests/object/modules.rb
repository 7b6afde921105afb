def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message.gsub(/0x\h+/, "0x")}"
end

module Loud
  def greet = super.upcase
end

module Polite
  def self.included(base) = puts("included in #{base}")
  def greet = "hello"
end

class Guest
  include Polite
  prepend Loud
  attr_accessor :name
  LIMIT = 3
  @@count = 0

  def self.inherited(child) = puts("#{self} inherited by #{child.inspect.sub(/0x\h+/, "0x")}")

  private

  attr_reader :secret
  define_method(:whisper) { |text = "psst"| text }
end

class Regular < Guest
  public :whisper
  alias_method :hail, :greet
end

p Regular.ancestors.first(4), Guest.subclasses, Guest < Polite, Guest <=> String
p Regular.new.hail, Regular.new.whisper
p Guest.instance_methods(false).sort, Guest.private_instance_methods(false).sort
attempt { Guest.new.secret }
attempt { Guest.new.public_send(:whisper) }
attempt { Object.const_get("Regular::LIMIT") }
attempt { Regular.const_get(:LIMIT, false) }
attempt { Guest.const_set(:lower, 1) }
Guest.private_constant :LIMIT
attempt { Guest::LIMIT }
attempt { Regular.class_variable_get(:@@count) }
attempt { Regular.remove_class_variable(:@@count) }
attempt { Regular.remove_method(:greet) }
Regular.undef_method :name
attempt { Regular.new.name }

anonymous = Class.new(Guest) { def extra = 1 }
p anonymous.name, anonymous.set_temporary_name("draft<1>").name
Named = anonymous
p Named.name, Named.dup.name, Named.dup.new.extra, Named.singleton_class

module Tools
  module_function

  def twice(number) = number * 2
end
p Tools.twice(4), Tools.private_instance_methods, Tools.singleton_methods
attempt { Tools.freeze.module_eval { def late = 1 } }
attempt { Polite.include(Polite) }

# A class variable is overtaken only once a second of its name exists.
upper = Class.new
lower = Class.new(upper)
lower.class_variable_set(:@@only_here, 1)
p lower.class_variable_get(:@@only_here)
upper.class_variable_set(:@@only_here, 2)
begin
  lower.class_variable_get(:@@only_here)
rescue RuntimeError => e
  p e.message.include?("overtaken")
end
