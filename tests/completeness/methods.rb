# Prints each public method and constant of CRuby's core that this Ruby lacks. To record CRuby's list:
#
#   ruby --disable-gems methods.rb --record > methods.txt
#
# A line of that has a class or object, a kind of member, and names.
$VERBOSE = nil
LEFT_OUT = /\A(Ractor|RubyVM|Ruby::Box|LEFT_OUT|LIST|Integer::GMP_VERSION|GC::INTERNAL_CONSTANTS|GC::OPTS)\b/
LIST = File.join(__dir__, "methods.txt")

def objects = { "ARGF" => ARGF, "ENV" => ENV, "main" => TOPLEVEL_BINDING.receiver }

def modules(found = { "Object" => Object, "ARGF.class" => ARGF.class }, outer = "Object")
  constants_in(outer, found[outer]).each do |name|
    path, value = outer == "Object" ? name.name : "#{outer}::#{name}", found[outer].const_get(name)
    modules(found.update(path => value), path) if Module === value && !found.value?(value)
  end
  found
end

def constants_in(path, owner)
  owner.constants(false).sort.reject { LEFT_OUT.match?("#{path}::#{it}".delete_prefix("Object::")) }
end

def record
  rows = modules.flat_map do |path, owner|
    # What CRuby does not implement on this system is listed, but it does not respond to it.
    [[path, "instance", owner.public_instance_methods(false).select { owner.method_defined?(it) }],
     [path, "singleton", owner.singleton_methods(false).select { owner.respond_to?(it) }],
     [path, "constant", constants_in(path, owner)],
     [path, "ancestor", (owner.ancestors - [owner, *Object.ancestors]).map(&:name)]]
  end
  rows += objects.map { |name, object| [name, "singleton", object.singleton_methods(false)] }
  rows << ["main", "private", Kernel.private_instance_methods(false)]
  rows.each { |path, kind, names| puts [path, kind, *names.sort].join(" ") unless names.empty? }
end

def has?(owner, kind, name)
  case kind
  when "instance" then owner.public_method_defined?(name)
  when "singleton" then owner.respond_to?(name)
  when "private" then owner.respond_to?(name, true)
  when "constant" then owner.const_defined?(name)
  when "ancestor" then owner <= Object.const_get(name)
  end
end

def check
  known = modules.merge(objects)
  rows = File.readlines(LIST).map(&:split)
  rows.each do |path, kind, *names|
    names.each { puts "missing: #{path} #{kind} #{it}" unless known[path] && has?(known[path], kind, it) }
  end
  puts "read #{rows.sum { it.size - 2 }} names of #{rows.map(&:first).uniq.size} classes, modules and objects"
end

ARGV == ["--record"] ? record : check
