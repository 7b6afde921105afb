# The subclasses of Exception that say more than a message.

class Exception
  # Loads `did_you_mean` for the first error that it can help with. From then on it adds its suggestions itself.
  primitive def with_first_suggestions(text, is_wanted, highlights)
    return text unless is_wanted && [NameError, KeyError, LoadError, NoMatchingPatternKeyError].any? { |it| it === self }
    return text unless DidYouMean::Correctable === self

    advice = DidYouMean.formatter.message_for(corrections)
    text + (highlights ? advice.gsub(/.+/) { |line| "\e[1m#{line}\e[m" } : advice)
  rescue StandardError, LoadError
    text
  end
end

class NameError
  def initialize(message = nil, name = nil, **details)
    super(message)
    @__name = name
    __keep_details(details, :receiver)
  end

  def name = @__name
  def receiver = __detail(:receiver)
end

class NoMethodError
  def initialize(message = nil, name = nil, args = nil, private_call = false, **details)
    super(message, name, **details)
    @__args = args
    @__private_call = private_call
  end

  def args = @__args
  def private_call? = @__private_call ? true : false
end

class FrozenError
  def initialize(message = nil, **details)
    super(message)
    __keep_details(details, :receiver)
  end

  def receiver = __detail(:receiver)
end

class KeyError
  def initialize(message = nil, **details)
    super(message)
    __keep_details(details, :receiver, :key)
  end

  def receiver = __detail(:receiver)
  def key = __detail(:key)
end

class NoMatchingPatternKeyError
  def initialize(message = nil, **details)
    super(message)
    __keep_details(details, :key, :matchee)
  end

  def key = __detail(:key)
  def matchee = __detail(:matchee)
end

class StopIteration
  def result = @__result
end

class LocalJumpError
  def reason = @__reason
  def exit_value = @__exit_value
end

class UncaughtThrowError
  def tag = @__tag
  def value = @__value
end

class LoadError
  def path = @path || @__path
end

class SyntaxError
  def initialize(message = "compile error") = super

  def path = @__path
end

class SystemExit
  def initialize(*args)
    status = args.__first
    has_status = Integer === status || true.equal?(status) || false.equal?(status)
    args.__shift if has_status
    @__status = Integer === status ? status : false.equal?(status) ? 1 : 0
    super(*args)
  end

  def status = @__status || 0
  def success? = __status == 0
end
