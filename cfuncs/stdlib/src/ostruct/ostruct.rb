# A record whose fields are made by assigning them.
class OpenStruct
  VERSION = "0.6.3"

  def initialize(fields = nil)
    @table = {}
    fields&.each_pair { |name, value| store_field!(name, value) }
  end

  def [](name) = @table[name.to_sym]

  def []=(name, value)
    store_field!(name, value)
  end

  def dig(name, *rest)
    raise! TypeError, "#{name} is not a symbol nor a string" unless name.respond_to?(:to_sym)
    @table.dig(name.to_sym, *rest)
  end

  def to_h(&) = defined?(yield) ? @table.to_h(&) : @table.dup
  def ==(other) = OpenStruct === other && @table == other.table!
  def eql?(other) = OpenStruct === other && @table.eql?(other.table!)
  def hash = @table.hash
  def marshal_dump = @table

  # Old dumps have all the fields under "table", so a lone field of that name is marked.
  def encode_with(coder)
    @table.each { |name, value| coder[name.to_s] = value }
    coder["legacy_support!"] = true if @table.keys == [:table]
  end

  def init_with(coder) = initialize(coder.map.keys == ["table"] ? coder.map["table"] : coder.map.except("legacy_support!"))

  def each_pair
    return to_enum!(:each_pair) { @table.size } unless defined?(yield)
    @table.each_pair { |pair| yield pair }
    self
  end

  def delete_field(name)
    name = name.to_sym
    unless @table.key?(name)
      return defined?(yield) ? yield : raise!(NameError.new("no field '#{name}' in #{inspect!}", name))
    end
    @table.delete(name).tap do
      singleton_class!.remove_method(*([name, :"#{name}="] & singleton_class!.instance_methods(false)))
    end
  end

  def freeze
    @table.freeze
    super
  end

  def inspect
    open = Thread.current[:__open_structs__] ||= {}.compare_by_identity
    return "#<#{self.class!} ...>" if open[self]
    begin
      open[self] = true
      "#<#{self.class!}#{@table.map { |name, value| " #{name}=#{value.inspect}" }.join(",")}>"
    ensure
      open.delete(self)
    end
  end
  alias to_s inspect

  # A field may hide any method, so each is also there with a `!`.
  (instance_methods.grep(/\A[a-z_]+\z/) - %i[instance_eval instance_exec]).each { alias_method :"#{it}!", it }

  protected

  attr_reader :table
  alias table! table

  private

  alias raise! raise
  private :raise!

  def initialize_copy(source)
    @table = {}
    source.table!.each { |name, value| store_field!(name, value) }
  end

  def initialize_clone(source, freeze: nil) = @table = source.table!.clone(freeze:)
  def marshal_load(fields) = OpenStruct.instance_method(:initialize).bind_call(self, fields)

  def store_field!(name, value)
    name = name.to_sym
    unless @table.key?(name) || @table.frozen? || reserved!(name)
      define_singleton_method!(name) { @table[name] }
      define_singleton_method!(:"#{name}=") { |given| store_field!(name, given) }
    end
    @table[name] = value
  end

  # What a subclass or the object itself defines stays.
  def reserved!(name)
    own = singleton_class!
    return false unless own.method_defined?(name) || own.private_method_defined?(name)
    name.end_with?("!") || !OpenStruct.ancestors.include?(own.instance_method(name).owner)
  end

  def method_missing(name, *arguments)
    if name.end_with?("=") && name.size > 1
      raise! ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1)" if arguments.size != 1
      store_field!(name[..-2], arguments[0])
    else
      arguments.empty? ? @table[name] : super
    end
  rescue ArgumentError, NoMethodError => error
    # The mistake is the caller's.
    error.set_backtrace(error.backtrace.drop_while { it.start_with?(__FILE__) })
    raise! error
  end
end
