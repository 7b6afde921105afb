# Lists every method that the VM has. It runs before the driver has defined any.
visit = lambda do |owner, seen|
  next if seen.key?(owner)
  seen[owner] = true
  owner.constants(false).each do |name|
    value = owner.const_get(name, false) unless owner.autoload?(name) == "fileutils"
    visit.(value, seen) if Module === value
  end
end
modules = {}.compare_by_identity
visit.(Object, modules)
ObjectSpace.each_object(Module) { modules[it] = true unless it.singleton_class? }

own_methods = ->(owner) { (owner.instance_methods(false) + owner.private_instance_methods(false)).sort }
named = modules.keys.to_h { [it.name || "(anonymous, with #{own_methods.(it).first})", it] }
objects = named.merge("ENV" => ENV, "main" => self, "$LOAD_PATH" => $LOAD_PATH)
owners = named.transform_keys { "#{it}#" }.merge(objects.to_h { |name, object| ["#{name}.", object.singleton_class] })

# The classes that these make have builtins of their own.
owners["Struct.new(:a)."], owners["Data.define(:a)."] = Struct.new(:a).singleton_class, Data.define(:a).singleton_class

$owners = owners.reject { |_, owner| own_methods.(owner).empty? }.sort.to_h
$methods = $owners.transform_values { |owner| own_methods.(owner).to_h { [it.name, owner.instance_method(it)] } }
$methods.flat_map { |owner, all| all.map { |name, method| [owner, name, method.arity.to_s, method.source_location&.first.to_s] } }
