class Panel
  eval "private"
  def shown = 1

  private

  eval "def hidden = 2"
  Class.new { def unaffected = 3 }.then { p it.public_instance_methods(false) }

  protected

  def shared = 4
  public def compare(other) = other.shared
end
p Panel.public_instance_methods(false).sort, Panel.private_instance_methods(false), Panel.new.compare(Panel.new)
p defined?(Panel.new.shared), defined?(Panel.new.shown), defined?(@nothing), defined?(yield), defined?(Panel::Nothing)
