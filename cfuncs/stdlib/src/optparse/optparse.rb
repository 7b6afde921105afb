require_relative "optparse/errors"
require_relative "optparse/names"
require_relative "optparse/switch"
require_relative "optparse/declaration"
require_relative "optparse/list"
require_relative "optparse/parsing"

# Parses a command line by declared options, and makes its help.
class OptionParser
  VERSION = "0.8.1".freeze
  Version = VERSION

  # The layer that all parsers share.
  DefaultList = List.new

  # The options that every parser has unless it declares its own. Each is made from the parser.
  Officious = { # rubocop:disable Naming/ConstantName
    "help" => ->(parser) { Switch::NoArgument.new { parser.help_exit } },
    "version" => lambda do |parser|
      Switch::OptionalArgument.new do
        puts parser.ver || parser.abort("version unknown")
        exit
      end
    end,
    "*-completion-bash" => lambda do |parser|
      Switch::RequiredArgument.new do |word|
        puts parser.candidate(word)
        exit
      end
    end,
    "*-completion-zsh" => lambda do |parser|
      Switch::OptionalArgument.new do |name|
        parser.compsys($stdout, *name)
        exit
      end
    end
  }.dup

  class << self
    def top = DefaultList
    def accept(...) = top.accept(...)
    def reject(type) = top.reject(type)
    def terminate(word = nil) = throw(:terminate, word)
    def getopts(...) = new.getopts(...)
    def with(*arguments, &) = new(*arguments).tap { |parser| parser.instance_eval(&) }

    # For an option that counts: the number that is given, or one more than before.
    def inc(given, before = nil) = given.nil? ? before.to_i + 1 : (given.nonzero? if Integer === given)
  end

  attr_writer :banner, :program_name, :version, :release
  attr_accessor :summary_width, :summary_indent, :default_argv, :require_exact, :raise_unknown
  alias set_banner banner=
  alias set_program_name program_name=
  alias set_summary_width summary_width=
  alias set_summary_indent summary_indent=

  def initialize(banner = nil, width = 32, indent = "    ")
    @layers = [List.new, List.new, DefaultList]
    @banner = banner
    @summary_width = width
    @summary_indent = indent
    @default_argv = ARGV
    @require_exact = false
    @raise_unknown = true
    add_officious
    yield self if block_given?
  end

  def add_officious = Officious.each { |name, maker| base.long[name] ||= maker.call(self) }
  def top = @layers.first
  def base = @layers[-2]
  def remove = @layers.shift
  def accept(...) = top.accept(...)
  def reject(type) = top.reject(type)
  def terminate(word = nil) = self.class.terminate(word)
  def inc(...) = self.class.inc(...)

  # Starts a new layer of options.
  def new
    @layers.unshift(List.new)
    block_given? ? yield(self) : self
  end

  # The pattern and the converter that `accept` has for a type.
  def type_for(type) = layers.lazy.filter_map { |layer| layer.atype[type] }.first

  def make_switch(parts, block = nil) = Declaration.new(self, parts, block).to_a
  def define(*parts, &block) = make_switch(parts, block).tap { |made| top.append(*made) }.first
  def define_head(*parts, &block) = make_switch(parts, block).tap { |made| top.prepend(*made) }.first
  def define_tail(*parts, &block) = make_switch(parts, block).tap { |made| base.append(*made) }.first
  alias def_option define
  alias def_head_option define_head
  alias def_tail_option define_tail
  def on(...) = define(...).then { self }
  def on_head(...) = define_head(...).then { self }
  def on_tail(...) = define_tail(...).then { self }
  def separator(text) = top.append(text)

  def program_name = @program_name || File.basename($PROGRAM_NAME)
  def banner = @banner ||= "Usage: #{program_name} [options]"
  def version = @version || (::Version if defined?(::Version))
  def release = @release || (::Release if defined?(::Release)) || (::RELEASE if defined?(::RELEASE))
  def ver = version && "#{program_name} #{[version].join(".")}#{" (#{release})" if release}"
  # rubocop:disable Style/SpecialGlobalVars
  def warn(message = $!) = super("#{program_name}: #{message}")
  def abort(message = $!) = super("#{program_name}: #{message}")
  # rubocop:enable Style/SpecialGlobalVars

  def additional_message(kind, typed)
    Names.suggestion(typed, layers.flat_map { |layer| layer.public_send(kind).keys.grep(String) })
  end

  # Adds the lines that describe the options to `to`, or yields them.
  def summarize(to = [], width = summary_width, limit = width - 1, indent = summary_indent)
    taken = Set.new
    # Where a name is declared twice, the later one has it.
    entries = layers.flat_map(&:list).reverse.map do |entry|
      next lines_of_text(entry) unless Switch === entry

      names = [entry.short, entry.long].map { |all| all.select { |name| taken.add?(name) } }
      names.all?(&:empty?) ? [] : entry.summary_lines(*names, width, limit).map { |line| indent + line }
    end
    entries.reverse.flatten.each do |line|
      block_given? ? yield(line) : to << "#{line.chomp}\n"
    end
    to
  end

  def help = summarize("#{banner.to_s.chomp}\n")
  alias to_s help
  def to_a = summarize(banner.to_s.lines)
  def inspect = "#<#{self.class}: #{all_switches.flat_map { |switch| switch.short + switch.long }.join(" ")}>"

  def help_exit
    puts help
    exit
  end

  # Writes a completion function for zsh.
  def compsys(to, name = File.basename($PROGRAM_NAME))
    to << "#compdef #{name}\n\n_arguments -s -S \\\n"
    all_switches.each do |switch|
      description = switch.desc.join.gsub(/["\[\]\\$`]/) { |character| "\\#{character}" }
      spellings(switch).each { |spelling| to << "  \"#{spelling.chomp("=")}[#{description}]\" \\\n" }
    end
    to << "  '*:file:_files' && return 0\n"
  end

  # Lets an Array, such as ARGV, parse itself.
  module Arguable
    def options=(parser)
      @optparse = parser
    end

    def options
      @optparse ||= OptionParser.new
      @optparse.default_argv = self
      block_given? ? yield(@optparse) : @optparse
    rescue ParseError => error
      @optparse.warn(error)
      nil
    end

    def order!(...) = options.order!(self, ...)
    def permute!(...) = options.permute!(self, ...)
    def parse!(...) = options.parse!(self, ...)
    def getopts(...) = options.getopts(self, ...)
  end

  private

  attr_reader :layers

  def all_switches = layers.flat_map(&:list).grep(Switch)
  def lines_of_text(entry) = entry.nil? || entry.empty? ? [""] : Array(entry).flat_map(&:lines)
end

require_relative "optparse/types"

ARGV.extend(OptionParser::Arguable)
OptParse = OptionParser
