# The exception that `exit` raises.
class SystemExit < Exception
  def initialize(*args)
    status = args.shift if args[0] == true || args[0] == false || Integer === args[0]
    @__status = Integer === status ? status : status == false ? 1 : 0
    super(*args)
  end

  def status = @__status
  def success? = @__status.nil? || @__status == 0
end
