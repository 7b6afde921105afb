# What a String that instance_eval runs can see.
def attempt
  p yield
rescue NameError => error
  p error.class
end

class Parent
  INHERITED = :parent
  ONLY_PARENT = :only_parent
end

class Settings < Parent
  LIMIT = :receiver
  @@count = :receiver
end

module Outer
  INHERITED = :outer
  AROUND = :outer

  class Loader
    LIMIT = :caller
    @@count = :caller
    def run(target, source) = target.instance_eval(source)
  end
end
loader = Outer::Loader.new
special = Settings.new
special.singleton_class.const_set(:LIMIT, :singleton)
%w[LIMIT INHERITED ONLY_PARENT AROUND @@count Module.nesting.size defined?(LIMIT) ->{LIMIT}.()].each do |source|
  [Settings.new, special, Settings, 1, nil].each { |target| attempt { loader.run(target, source) } }
end
p loader.run(Settings.new, "def limit = LIMIT; limit")

# A Method's Proc has the constants of that method.
module Outer
  def self.helper = nil
end
p Outer.method(:helper).to_proc.binding.eval("AROUND")

# A class variable of a module that a class is extended with is not the singleton class's.
module Rules
  @@rule = 1
end
ruled = Class.new.extend(Rules)
p ruled.singleton_class.class_variables, Object.new.extend(Rules).singleton_class.class_variables
attempt { ruled.singleton_class.class_variable_get(:@@rule) }

# Constants may start with a capital of any encoding.
%w[ISO-8859-1 ISO-8859-2 Windows-1251 KOI8-R].zip(%w[É Ł Ж Ж]).each do |encoding, capital|
  [capital, capital.downcase].each do |letter|
    attempt { Module.new.const_set(letter.encode(encoding), 1) }
  end
end
