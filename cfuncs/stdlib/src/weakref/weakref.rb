require "delegate"

# Stands for an object without keeping it alive.
class WeakRef < Delegator
  VERSION = "0.1.4".freeze

  class RefError < StandardError; end

  TARGETS = ::ObjectSpace::WeakMap.new
  private_constant :TARGETS

  def initialize(target)
    TARGETS[self] = target
    super
  end

  def weakref_alive? = TARGETS.key?(self)
  def __setobj__(_target) = nil

  def __getobj__
    target = TARGETS[self]
    return target if target || weakref_alive?

    ::Kernel.raise RefError, "Invalid Reference - probably recycled", ::Kernel.caller(2)
  end
end
