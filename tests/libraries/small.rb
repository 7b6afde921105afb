%w[English base64 delegate etc forwardable ostruct securerandom singleton stringio timeout tmpdir].each { require it }
require_relative "show_lines"

class Stack
  extend Forwardable
  def_delegators :@items, :size, :<<, :[], :[]=, :map, :empty?
  def_delegator :items, :last, :top
  def_delegator "self.class", :name, :kind
  delegate %i[round] => :@number

  def initialize = (@items, @number = [], 2.5)
  private attr_reader :items
end

class Loud < SimpleDelegator
  def upcase = "#{super}!"
  def called = [block_given?, __method__, format("%d", 1)]
end

class Bag < DelegateClass(Array)
  def initialize = super([1, 2])
end

class Only
  include Singleton
end

show_lines <<~'RUBY'
  Stack.new.then { it << 1 << 2; it[0] = 5; [it.size, it.top, it.map(&:succ), it.kind, it.round(half: :even)] }
  Loud.new("hi").then { [it.upcase, it.size, it == "hi", it.respond_to?(:chars), it.is_a?(String), "#{it}", Marshal.load(Marshal.dump(it))] }
  Array.new(300) { Loud.new("hi").called {} }.uniq
  Loud.new("hi").missing
  Bag.new.then { [it.push(3).sum, it.dup.clear, it.to_a, [*it], Bag.method_defined?(:pop)] }
  [Only.instance.equal?(Only.instance), Class.new(Only).instance.instance_of?(Only), Only.respond_to?(:new)]
  OpenStruct.new(a: 1, "class" => 2).then { it.b = { c: 3 }; [it, it.class, it.dig(:b, :c), it.none, it.respond_to?(:b), it.dup.delete_field(:a), it.to_h] }
  OpenStruct.new(a: 1).freeze.a = 2
  [Base64.encode64("x" * 50), Base64.urlsafe_encode64("\xfb\xff", padding: false), Base64.urlsafe_decode64("-_8")]
  Base64.strict_decode64("a")
  [SecureRandom.hex(3).size, SecureRandom.uuid[14], SecureRandom.uuid_v7[14], SecureRandom.alphanumeric(40).count("a-zA-Z0-9"), SecureRandom.rand(1)]
  "abc" =~ /b/ && [$PREMATCH, $MATCH, $POSTMATCH, $PID == $$]
  [Etc.getpwuid(0).uid, Etc.getgrnam(Etc.getgrgid(0).name).gid, Etc.nprocessors > 0, Etc.uname.keys, Etc.sysconf(Etc::SC_PAGESIZE) > 0]
  Etc.getpwnam("no such user")
  Timeout.timeout(0.01) { sleep rescue :caught }
  Timeout.timeout(60) { :done }
  Dir.mktmpdir(["a/", ".b"]) { File.basename(it).match?(/\Aa\d.*\.b\z/) }
  StringIO.new("x", "rb", binmode: true)
RUBY
