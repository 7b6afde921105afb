# Gives a class exactly one instance, made on first use.
module Singleton
  VERSION = "0.3.0"

  module SingletonClassMethods
    def instance = @singleton__instance__ || @singleton__lock__.synchronize { @singleton__instance__ ||= new }
    def clone = super.tap { it.__send__(:start_singleton) }
    def _load(_text) = instance

    private

    def inherited(subclass)
      super
      subclass.__send__(:start_singleton)
    end

    def start_singleton
      @singleton__instance__, @singleton__lock__ = nil, Thread::Mutex.new
    end
  end

  def self.append_features(target)
    raise TypeError, "Inclusion of the OO-Singleton module in module #{target}" unless Class === target
    super
    target.private_class_method(:new, :allocate)
    target.extend(SingletonClassMethods).__send__(:start_singleton)
  end
  private_class_method :append_features
  singleton_class.undef_method(:extend_object)

  def clone = raise(TypeError, "can't clone instance of singleton #{self.class}")
  def dup = raise(TypeError, "can't dup instance of singleton #{self.class}")
  def _dump(_depth = -1) = +""
end
