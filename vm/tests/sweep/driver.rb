# Makes one call at a time. Values come as source text, which may use the functions of `Samples`.

# Stands for a value, and meddles whenever a builtin converts, compares or shows it.
class Sly
  CONVERSIONS = {
    Integer => %i[to_int to_i to_f to_r + - succ], Float => %i[to_int to_f], String => %i[to_str to_path],
    Symbol => %i[to_sym], Array => %i[to_ary to_a each size], Hash => %i[to_hash], Range => %i[begin end exclude_end? each],
    Regexp => %i[=~], Proc => %i[to_proc call], IO => %i[to_io], Set => %i[each size include?],
    StringIO => %i[read readpartial write getbyte], Random => %i[rand bytes]
  }
  KINDS = CONVERSIONS.transform_values do |names|
    Class.new(self) do
      names.each do |name|
        define_method(name) { |*rest, &block| Sweep.meddle && (name == :to_path ? @value : @value.__send__(name, *rest, &block)) }
      end
    end
  end
  KINDS[Integer].define_method(:coerce) { |other| Sweep.meddle && [other, @value] }

  def self.for(value) = (KINDS.find { |type, _| type === value }&.last || self).new(value)

  attr_reader :value

  def initialize(value) = @value = value
  def hash = Sweep.meddle && 1
  def to_s = Sweep.meddle && @value.to_s
  def inspect = Sweep.meddle && "sly"
  %i[== eql? === <=>].each do |name|
    define_method(name) { |other| Sweep.meddle && @value.__send__(name, Sly === other ? other.value : other) }
  end
end

# Gives one answer to every protocol.
class Liar
  def initialize(answer) = @answer = answer

  %i[to_int to_i to_f to_r to_c to_str to_s to_sym to_ary to_a to_hash to_h to_proc to_io to_regexp coerce hash inspect
     <=> == eql? === + - * succ size each call rand bytes read write exception message backtrace begin end
     exclude_end? marshal_dump to_json].each { |name| define_method(name) { |*| Sweep.meddle && @answer } }
end

module Samples
  extend self

  CLASS, FREEZE, EXTEND = %i[class freeze extend].map { Kernel.instance_method(it) }
  LINK = Struct.new(:inner)
  # Each is nested too deeply for a recursion that does not watch the stack.
  DEEP = {
    array: proc { [it] }, hash: proc { { a: it } }, set: proc { Set.new.compare_by_identity << it }, struct: proc { LINK.new(it) },
    object: proc { |inner| Object.new.tap { it.instance_variable_set(:@a, inner) } },
    exception: proc { RuntimeError.new(it) }, enumerator: proc { (it || [1]).to_enum }, lazy: proc { (it || [1].lazy).to_enum },
    proc: proc { (it || proc {}).method(:call).to_proc }, method: proc { (it || proc {}).method(:call) }
  }.transform_values { |wrap| (1..6_000).inject(nil) { |inner, _| wrap.(inner) } }

  def itself = Sweep.receiver
  def twin = Sweep.make(Sweep.receiver_source)
  def sly(value) = Sly.for(value)
  def liar(answer) = Liar.new(answer)
  def class_of(value) = CLASS.bind_call(value)
  def looped(list) = list.tap { Hash === it ? it[:a] = it : it << it }
  def deep(kind) = DEEP[kind].clone(freeze: false)
  def empty_binding = Object.new.instance_eval { a = 1; binding }
  def doubled(seed) = (1..50).inject(seed) { |half, _| Hash === half ? { a: half, b: half } : [half, half] }
  def large = ((@large ||= {})[Sweep.source] ||= yield).dup
  def closed(stream) = stream.tap(&:close)
  def opened(stream) = stream.tap { Sweep.to_close << it }
  def vacant(path) = path.tap { File.unlink(it) if File.exist?(it) }
  def port = $port
  def address(port) = [Socket::AF_INET, port, 127, 0, 0, 1].pack("SnC4x8")

  # Overrides every public method of the value.
  def lying(value, answer)
    return value if value in nil | true | false
    type = Module === value ? value.singleton_class.superclass : class_of(value)
    Sweep.lie = answer
    EXTEND.bind_call(value, (@lies ||= {})[type] ||= Module.new do
      (type.instance_methods - %i[__send__ __id__ object_id]).each { define_method(it) { |*| Sweep.meddle && Sweep.lie } }
    end)
  rescue TypeError, FrozenError
    value
  end

  def file(mode, **)
    File.write(vacant("sample"), "one\ntwo é\n\n\xff")
    opened(File.new("sample", mode, **))
  rescue SecurityError
    StringIO.new
  end

  def allocated(type)
    type.allocate
  rescue TypeError, NoMethodError, NotImplementedError
    nil
  end

  def failure
    yield
  rescue Exception => error
    error
  end

  # Where the VM cannot open one, it gets one that the test has opened.
  def descriptor(path)
    IO.sysopen(File.exist?(path) ? path : ".")
  rescue SecurityError
    $descriptor
  end

  # This process is a child of the test too.
  def child
    spawn("true").tap { Sweep.children << it }
  rescue SecurityError
    $$
  end

  def key = OpenSSL::PKey::EC.generate("prime256v1")
  def integers(*all) = OpenSSL::ASN1::Sequence.new(all.map { OpenSSL::ASN1::Integer.new(it) }).to_der
  def subject = OpenSSL::X509::Name.parse("CN=a")
  def certificate_id = certificate.then { OpenSSL::OCSP::CertificateId.new(it, it) }

  def certificate(signer = key)
    made = OpenSSL::X509::Certificate.new
    made.version, made.subject, made.issuer, made.public_key = 2, subject, subject, signer
    made.not_before = made.not_after = Time.at(0)
    made.add_extension(OpenSSL::X509::ExtensionFactory.new.create_extension("extendedKeyUsage", "timeStamping", true))
    made.sign(signer, "SHA256")
  end

  def ocsp_response(signer = key)
    OpenSSL::OCSP::BasicResponse.new.add_status(certificate_id, 0, 0, nil, 0, 60, []).sign(certificate(signer), signer)
  end

  def timestamp_request
    OpenSSL::Timestamp::Request.new.tap { it.algorithm, it.message_imprint, it.policy_id = "SHA1", "a" * 20, "1.2.3" }
  end

  def timestamp(signer = key)
    factory = OpenSSL::Timestamp::Factory.new
    factory.gen_time, factory.serial_number, factory.allowed_digests = Time.at(0), 1, ["SHA1"]
    factory.create_timestamp(signer, certificate(signer), timestamp_request)
  end

  def connected
    server = opened(TCPServer.new("127.0.0.1", 0))
    opened(yield(server.addr[1])).tap { opened(server.accept).tap { it.write("one\ntwo") }.close_write }
  end
end

module Sweep
  KILL = Thread.instance_method(:kill)
  @makers, @to_close, @children, @delay = {}, [], [], -1

  class << self
    attr_accessor :lie
    attr_reader :source, :receiver, :receiver_source, :to_close, :children

    def compile(source) = @makers[source] ||= Samples.instance_eval("-> { (#{source}) }")
    def make(source) = compile(@source = source).call

    # For each owner, the sources that give one of its receivers.
    def survey(sources)
      allocatable = $owners.select { |_, owner| Class === owner && !nil.equal?(Samples.allocated(owner)) }
      samples = (sources + allocatable.keys.map { "allocated($owners[#{it.dump}])" }).to_h { [it, make(it)] }
      $owners.to_h { |name, owner| [name, receivers_of(owner, "$owners[#{name.dump}]", samples)] }
    ensure
      clean_up
    end

    def receivers_of(owner, source, samples)
      if owner.singleton_class?
        object, source = owner.attached_object, "#{source}.attached_object"
        return Class === object && object != Class ? [source, "Class.new(#{source})"] : [source]
      end
      found = samples.select { |_, sample| owner === sample }.keys
      Class === owner || found.any? ? found : ["Object.new.extend(#{source})"]
    end

    def begin_call(owner, name, receiver_source, is_frozen, lie)
      @method, @receiver_source, @delay = $methods[owner][name], receiver_source, -1
      @receiver = @result = make(receiver_source)
      # A String that has noted its validity takes other paths.
      @receiver.valid_encoding? if String === @receiver && (@notes = !@notes)
      unless receiver_source.start_with?("$", "Thread.current", "Fiber.current", "Encoding::UTF")
        Samples.lying(@receiver, make(lie)) if lie
        Samples::FREEZE.bind_call(@receiver) if is_frozen
      end
      @victims, @positional, @keywords, @block = [@receiver], [], {}, nil
    end

    def argument(role, source, is_sly, is_victim)
      value = make(source)
      @victims << value if is_victim
      value = Sly.for(value) if is_sly
      case role
      when "" then @positional << value
      when "**" then @keywords.update(value)
      when "&" then @block = value
      when "{}" then @block = proc { Sweep.meddle && value }
      else @keywords[role[1..].to_sym] = value
      end
    end

    # Gives nil if the call returns, and else the exception's class and message.
    def perform(mischief, delay)
      @mischief, @delay = mischief, delay
      @result = catch(:out) { invoke }
      nil
    rescue Exception => error
      @result = nil
      "#{error.class} #{error.message.b[0, 60].dump}" rescue "unreadable"
    ensure
      @delay = -1
    end

    def invoke = @method.bind_call(@receiver, *@positional, **@keywords, &@block)

    # What the method makes of all these keywords at once.
    def try_keywords(names)
      @keywords = names.to_h { [it[1..].to_sym, nil] }
      catch(:out) { invoke } && ""
    rescue Exception => error
      error.message.b.dump rescue ""
    end

    # Blocks and conversions call this. After `@delay` calls it does the mischief, once.
    def meddle
      return true unless (@delay -= 1) == -1
      case @mischief
      when "reenter" then invoke
      when "collect" then collect
      else @victims.each { spoil(it, @mischief) }
      end
      true
    end

    # What was only in the victims is freed, and its place is taken.
    def collect
      @victims.each { spoil(it, "clear") }
      GC.start(full_mark: false)
      40.times { |size| ["z" * size * 4, [0.1] * size, Object.new] }
    end

    def spoil(victim, how = "clear")
      return victim.freeze if how == "freeze" && !(Module === victim)
      case victim
      when String then spoil_string(victim, how)
      when Array then how == "grow" ? victim.concat([0] * 300) : victim.replace({ "shrink" => victim.first(1), "replace" => [nil] * victim.size }[how] || [])
      when Hash, Set then spoil_table(victim, how)
      when StringIO, StringScanner then spoil_string(victim.string, how)
      when MatchData, Regexp, Range, Time, Random, Struct, Enumerator then victim.__send__(:initialize_copy, Samples.twin)
      when IO::Buffer then how == "clear" ? victim.free : victim.resize(how == "grow" ? 999 : 1)
      when IO, Dir, Queue, Zlib::ZStream, Zlib::GzipFile then victim.close unless victim in ^$stdin | ^$stdout
      when Thread, Fiber then victim.kill unless victim in ^(Thread.current) | ^(Fiber.current)
      else victim.instance_variables.each { victim.remove_instance_variable(it) } if Samples.class_of(victim) == Object
      end
    rescue StandardError
      nil
    end

    def spoil_string(text, how)
      case how
      when "clear" then text.clear
      when "shrink" then text.replace(text.byteslice(0, 1))
      when "grow" then text.append_as_bytes("é" * 300)
      when "replace" then text.replace("日" * (text.bytesize / 3) + "\xe3")
      else text.force_encoding(Encoding::UTF_32LE)
      end
    end

    def spoil_table(table, how)
      case how
      when "clear" then table.clear
      when "shrink" then table.select! { |*| (@keeps = !@keeps) }
      when "grow" then 50.times { Hash === table ? table[it] = it : table << it }
      when "replace" then table.replace(Hash === table ? { z: 1 } : [:z])
      else table.compare_by_identity
      end
    end

    # A call that returns may still have left something broken, which only its next use shows.
    def examine(choice)
      return "a String is wrong about its own validity" if misjudged?(@result) || @victims.any? { misjudged?(it) }
      probe("the result", @result, :first, 3) if Enumerator === @result
      return unless choice
      { "the result" => @result, "the receiver" => @receiver }.each do |subject, value|
        probes = $probes[Samples.class_of(value)] if choice > 0
        probe(subject, value, probes[choice % probes.size]) if probes
        probe(subject, value, :inspect)
      end
      nil
    end

    # Searches trust what a String has noted of its bytes, and would read past a broken character.
    def misjudged?(value)
      return false unless String === value
      copy = String.new(value)
      fresh = [copy].pack("a*").force_encoding(copy.encoding)
      copy.valid_encoding? != fresh.valid_encoding? || copy.ascii_only? != fresh.ascii_only?
    end

    def probe(subject, value, name, *arguments)
      note_step("#{name} of #{subject}")
      catch(:out) { value.__send__(name, *arguments) }
    rescue Exception
      nil
    end

    # The methods that `examine` may call without arguments, by their owner's name.
    def allow_probes(names)
      $probes = names.to_h { |owner, all| [$owners[owner], all.map(&:to_sym)] }.compare_by_identity
    end

    def clean_up
      @delay, GC.stress = -1, false
      @receiver.disable if TracePoint === @receiver rescue nil
      @result.disable if TracePoint === @result rescue nil
      Thread.list.each { KILL.bind_call(it) unless Thread.current.equal?(it) } if Thread.list.size > 1
      @to_close.pop.then { it.close rescue nil } until @to_close.empty?
      @children.pop.then { Process.wait(it) rescue nil } until @children.empty?
      @receiver = @result = @victims = @positional = nil
    end
  end
end

Sweep
