# Runs commands with pipes to their standard streams. A command is what `spawn` takes.
module Open3
  VERSION = "0.2.1".freeze

  # The pipes to one command or pipeline, and the threads that wait for its processes.
  class Session
    # `streams` are keys of `spawn`'s options. The child reads from `:in`, and writes to the others.
    def initialize(streams)
      @ours = []
      @theirs = streams.to_h do |stream|
        reader, writer = IO.pipe
        @ours << (stream == :in ? writer : reader)
        [stream, stream == :in ? reader : writer]
      end
      @waiters = []
    end

    def self.split_options(words) = Hash === words.last ? [words[..-2], words.last] : [words, {}]

    def start_command(words)
      words, options = Session.split_options(words)
      starting { @waiters << Process.detach(spawn(*words, options.merge(@theirs))) }
      @handles = [*@ours, @waiters.first]
      self
    end

    def start_pipeline(commands)
      commands, options = Session.split_options(commands)
      starting do
        raise ArgumentError, "no commands" if commands.empty?

        options = options.merge(@theirs)
        source = options.slice(:in)
        commands.each_with_index do |command, index|
          pipe = IO.pipe unless index == commands.size - 1
          sink = pipe ? { out: pipe.last } : options.slice(:out)
          @theirs[index] = pipe&.first
          start_stage(command, options.except(:in, :out), source.merge(sink))
          source = { in: pipe&.first }
        ensure
          pipe&.last&.close
        end
      end
      @handles = [*@ours, @waiters]
      self
    end

    # Gives the pipes and the waiters, or lends them to the block and then waits for the end.
    def hand_over
      return @handles unless block_given?

      begin
        yield(*@handles)
      ensure
        @ours.each(&:close)
        @waiters.each(&:join)
      end
    end

    # Everything that the command writes, and its status.
    def self.capture(streams, words)
      words, options = split_options(words)
      session = new(streams).start_command([*words, options.except(:stdin_data, :binmode)])
      session.hand_over do |input, *outputs, waiter|
        [input, *outputs].each(&:binmode) if options[:binmode]
        readers = outputs.map { |output| Thread.new { output.read }.tap { |it| it.report_on_exception = false } }
        feed(input, options[:stdin_data])
        [*readers.map(&:value), waiter.value]
      end
    end

    def self.feed(input, data)
      data.respond_to?(:readpartial) ? IO.copy_stream(data, input) : input.write(data)
    rescue Errno::EPIPE
      nil
    ensure
      input.close
    end

    private

    def start_stage(command, shared, ends)
      words, own = Session.split_options(Array === command ? command : [command])
      @waiters << Process.detach(spawn(*words, shared.merge(own, ends)))
    end

    def starting
      yield
    rescue StandardError
      @ours.each(&:close)
      raise
    ensure
      @theirs.each_value { |pipe| pipe&.close }
    end
  end
  private_constant :Session

  module_function

  def popen3(*command, &) = Session.new(%i[in out err]).start_command(command).hand_over(&)
  def popen2(*command, &) = Session.new(%i[in out]).start_command(command).hand_over(&)
  def popen2e(*command, &) = Session.new([:in, %i[out err]]).start_command(command).hand_over(&)
  def capture3(*command) = Session.capture(%i[in out err], command)
  def capture2(*command) = Session.capture(%i[in out], command)
  def capture2e(*command) = Session.capture([:in, %i[out err]], command)
  def pipeline_rw(*commands, &) = Session.new(%i[in out]).start_pipeline(commands).hand_over(&)
  def pipeline_r(*commands, &) = Session.new([:out]).start_pipeline(commands).hand_over(&)
  def pipeline_w(*commands, &) = Session.new([:in]).start_pipeline(commands).hand_over(&)
  def pipeline(*commands) = Open3.pipeline_start(*commands) { |waiters| waiters.map(&:value) }

  def pipeline_start(*commands, &block)
    result = Session.new([]).start_pipeline(commands).hand_over(&block)
    block ? result : result.first
  end
end
