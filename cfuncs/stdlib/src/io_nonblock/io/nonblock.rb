# Whether a stream's descriptor blocks.
require "fcntl"

class IO
  def nonblock? = fcntl(Fcntl::F_GETFL).anybits?(NONBLOCK)

  def nonblock=(is_on)
    fcntl(Fcntl::F_SETFL, fcntl(Fcntl::F_GETFL) & ~NONBLOCK | (is_on ? NONBLOCK : 0))
  end

  def nonblock(is_on = true)
    was_on, self.nonblock = nonblock?, is_on
    yield self
  ensure
    self.nonblock = was_on
  end
end
