# Templates with Ruby in them.
require "erb/compiler"
require "erb/util"

class ERB
  VERSION = "6.0.1"

  def self.version = VERSION

  attr_reader :src, :encoding
  attr_accessor :filename, :lineno

  def initialize(template, trim_mode: nil, eoutvar: "_erbout")
    compiler = make_compiler(trim_mode)
    set_eoutvar(compiler, eoutvar)
    @src, @encoding, @frozen_string = compiler.compile(template)
    @filename, @lineno = nil, 0
    # Marshal cannot carry this, so that loading data never makes a template that runs.
    @proof = ERB.singleton_class
  end

  def make_compiler(trim_mode) = Compiler.new(trim_mode)

  def set_eoutvar(compiler, name = "_erbout")
    compiler.put_cmd = compiler.insert_cmd = "#{name}.<<"
    compiler.pre_cmd, compiler.post_cmd = ["#{name} = +''"], [name]
  end

  def location=(place)
    @filename, line = place
    @lineno = line if line
  end

  def run(scope = TOPLEVEL_BINDING.dup) = print(result(scope))
  def result(scope = TOPLEVEL_BINDING.dup) = eval(checked_source, scope, @filename || "(erb)", @lineno)

  def result_with_hash(variables)
    shadowed = variables.keys.filter_map { it.to_sym if String === it || Symbol === it } & TOPLEVEL_BINDING.local_variables
    scope = TOPLEVEL_BINDING.eval("proc { |#{";#{shadowed.join(",")}" if shadowed.any?}| binding }").call
    variables.each { |name, value| scope.local_variable_set(name, value) }
    result(scope)
  end

  def def_method(owner, signature, path = "(ERB)")
    comments, body = checked_source.match(/\A((?:#.*\n)*)((?m:.*))/).captures
    owner.module_eval("#{comments}def #{signature}\n#{body}\nend\n", path, -comments.count("\n"))
  end

  def def_module(signature = "erb") = Module.new.tap { def_method(it, signature, @filename || "(ERB)") }
  def def_class(parent = Object, signature = "result") = Class.new(parent).tap { def_method(it, signature, @filename || "(ERB)") }

  private def checked_source = ERB.singleton_class.equal?(@proof) ? @src : raise(ArgumentError, "not initialized")

  module DefMethod
    # `template` is an ERB, or the name of a file.
    def def_erb_method(signature, template)
      return template.def_method(self, signature, template.filename || "(ERB)") unless String === template
      ERB.new(File.read(template)).def_method(self, signature, template)
    end
    module_function :def_erb_method
    public :def_erb_method
  end
end
