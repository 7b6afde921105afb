# A builtin sets $~ and $_ in its real caller, cold and hot, however it was reached.
require "stringio"

def hot(label, &work) = puts("#{label}: #{Array.new(400, &work).uniq.inspect}")

class Lines
  include Enumerable

  def initialize(*lines) = @lines = lines

  def each
    "mine" =~ /mine/
    @lines.each { yield _1 }
    raise "the $~ of each is #{$~.inspect}" unless $~[0] == "mine"
  end
end

# Its each is itself inside another grep.
class Filtered
  include Enumerable

  def each = ["a1", "b2"].then { Lines.new(*_1) }.grep(/[a-z]/) { |line| yield line }
end

class Matcher
  def ===(other) = other =~ /(.)/
end

def version(headers) = ($1 if headers.any?(/\AVersion: (\d+)/))
def only(headers) = ($1 if headers.one?(/\AVersion: (\d+)/))
def every(headers) = ($1 if headers.all?(/: (\d+)/))
def neither(headers) = ($1 unless headers.none?(/: (\d+)/))
def captures(lines) = lines.grep(/(\d)/) { $1 }
def rejected(lines) = ("x" =~ /x/) && lines.grep_v(/(\d)/) { $~ }

def setting(line, tags)
  return unless line =~ /\A(\w+)=/

  urgent = tags.grep(/\A(urgent)/)
  "#{$1}:#{urgent.size}"
end

[["Version: 7"], Lines.new("Version: 8"), Set["Version: 9"], ["Version: 6"].each].each do |headers|
  hot(headers.class) { [version(headers), only(headers), every(headers), neither(headers)] }
  hot(headers.class) { [captures(headers), setting("colour=red", headers)] }
end
hot(:grep_v) { rejected(%w[a 1 b]) }
hot(:nested) { captures(Filtered.new) }

def by_operator(pattern, text) = ([pattern, text].inject(:=~) && $1)
def by_send(pattern, text) = (pattern.public_send(:match, text) && $1)
def by_method(pattern, text) = (pattern.method(:=~).call(text) && $1)
def by_alias(pattern, text) = (pattern.scan_for(text) && $1)
def by_enumerator(pattern, text) = text.gsub(pattern).with_index { |_, index| "#{$1}#{index}" }
def by_splat(pattern, text) = case text when pattern then $1 end
def by_pattern(pattern, text) = (text in ^pattern) && $1
def by_negation(pattern, text) = (text !~ pattern) || $1
def in_a_block(pattern, text) = 2.times { [text].any?(pattern) } && $1
def in_a_lambda(pattern, text) = -> { [text].any?(pattern) }.call && $1
def by_a_script(_pattern, text) = [text].any?(Matcher.new) && $~
Regexp.alias_method :scan_for, :=~

%i[by_operator by_send by_method by_alias by_enumerator by_splat by_pattern by_negation in_a_block
   in_a_lambda by_a_script].each do |name|
  hot(name) { send(name, /b(\d)/, "ab1 b2") }
end

# What a builtin matches for its own ends stays with it.
def undisturbed
  "kept" =~ /(kept)/
  $_ = "line"
  yield
  [$1, $_]
end

def own_ends
  "kept" =~ /(kept)/
  $_ = "line"
  Time.new("2024-03-04 05:06:07 +09:00")
  Time.at(0, in: "-03:00").inspect
  File.open(__FILE__, "r:utf-8") { _1.readlines }
  StringIO.new("a\nb").readlines
  Rational("1/3")
  [$1, $_]
end
hot(:own_ends) { own_ends }
hot(:callee) { undisturbed { "other" =~ /(other)/ } }

def first_line(source) = source.gets && $_
def line_by_name(source) = [source].each(&:gets) && $_
hot(:gets) { [first_line(StringIO.new("one\n")), File.open(__FILE__) { line_by_name(_1) }[0, 11]] }

# Each call has its own, also where it is inlined in a loop or leaves compiled code.
def maybe(text, scale)
  [text].any?(/(\d)/) if text
  [$1, 2 * scale]
end
p Array.new(600) { maybe(_1.even? ? "a1" : nil, _1 < 590 ? 1 : 1.5) }.uniq
