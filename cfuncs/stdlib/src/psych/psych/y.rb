require "psych"

module Kernel
  private

  def y(*objects) = puts(Psych.dump_stream(*objects))
end
