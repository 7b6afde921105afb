# `method` asks `respond_to_missing?` without asking `respond_to?`, and an exception equals what stands for it.
object = Object.new
def object.respond_to?(*) = raise("asked")
def object.respond_to_missing?(name, _) = name == :ghost
p object.method(:ghost).name

error = RuntimeError.new("same")
stand_in = Struct.new(:exception, :message, :backtrace)
p error == stand_in.new(error.dup), error == stand_in.new(ArgumentError.new("same")), error == "same"

# Libraries tell by this whether `warn` takes a category.
p Kernel.instance_method(:warn).parameters
