# The constants of Errno and Encoding are made on first use, which no way of reaching them may show.
def fresh(&) = Process.wait(fork(&))

fresh { p SystemCallError.subclasses.map(&:name).include?("Errno::ENOTTY") }
fresh { p ObjectSpace.each_object(Class).any? { it.name == "Errno::ENOTTY" } }
fresh { p Errno.constants.include?(:EWOULDBLOCK), Encoding.const_defined?(:SJIS) }
fresh { p Class.new { include Errno }::ENOTTY, Errno.dup::EDOM }
fresh { p Errno.send(:remove_const, :EDOM), Errno.const_defined?(:EDOM) }
fresh { p SystemCallError.new(2).class, SystemCallError.new(2).class.equal?(Errno::ENOENT), Errno::EAUTH }
fresh { p Marshal.load("\x04\bc\x11Errno::EBUSY"), Object.const_get("Encoding::Big5").name }
