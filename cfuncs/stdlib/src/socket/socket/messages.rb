# builtin: true

# Messages with control data, such as descriptors.
class BasicSocket
  # Enough for any UDP datagram, and for as many descriptors as Linux passes at once.
  USUAL_MESSAGE = 1 << 16
  USUAL_CONTROL = 4096
  private_constant :USUAL_MESSAGE, :USUAL_CONTROL

  def sendmsg(data, flags = 0, address = nil, *controls) = send_message(data, flags, address, controls, :wait)

  def sendmsg_nonblock(data, flags = 0, address = nil, *controls, exception: true)
    send_message(data, flags, address, controls, exception)
  end

  def recvmsg(most = nil, flags = 0, most_control = nil, scm_rights: false)
    receive_message(most, flags, most_control, scm_rights, :wait)
  end

  def recvmsg_nonblock(most = nil, flags = 0, most_control = nil, scm_rights: false, exception: true)
    receive_message(most, flags, most_control, scm_rights, exception)
  end

  private

  def send_message(data, flags, address, controls, mode)
    arguments = [__as_string(data), __as_int(flags || 0), address ? Support.packed(address) : ""]
    controls = controls.map { |control| ancillary_data(control) }
    while true
      # A stream's descriptor is read anew each time, since it may have been closed meanwhile.
      outcome = __net_send_message(__flush.__fileno, *arguments, controls.map { |control| control.__send__(:fields) })
      return Support.checked(outcome, "sendmsg(2)") unless Support.would_block?(outcome)
      return mode ? raise(EAGAINWaitWritable, "sendmsg(2) would block") : :wait_writable unless mode == :wait

      await(WRITABLE)
    end
  end

  def ancillary_data(control)
    return control if Socket::AncillaryData === control

    parts = Array.try_convert(control) || [control.level, control.type, control.data]
    raise ArgumentError, "an argument of control should be 3-elements array" unless parts.size == 3

    Socket::AncillaryData.new(family, *parts)
  end

  def receive_message(most, flags, most_control, keeps_rights, mode)
    data, sender, found_flags, controls = next_message(most, __as_int(flags || 0), most_control, mode)
    return data if Symbol === data

    controls = controls.map { |parts| Socket::AncillaryData.new(family, *parts).__send__(:take_rights, keeps_rights) }
    return if data.empty? && controls.empty? && most != 0 && kind == Socket::SOCK_STREAM

    [data, address_of(sender), found_flags, *controls]
  end

  def next_message(most, flags, most_control, mode)
    raise IOError, "recvmsg for buffered IO" if __buffered?

    while true
      outcome, *message = __net_receive_message(__for_reading, most || next_size, most_control || USUAL_CONTROL, flags)
      return message if !Support.would_block?(outcome) && Support.checked(outcome, "recvmsg(2)")
      return refuse_wait("recvmsg", mode) unless mode == :wait && flags.nobits?(Socket::MSG_DONTWAIT)

      await(READABLE)
    end
  end

  # A datagram of a UNIX socket can be longer than usual, and must be read whole.
  def next_size
    return USUAL_MESSAGE if family != Socket::AF_UNIX || kind == Socket::SOCK_STREAM

    [__net_receive(__for_reading, 0, Socket::MSG_PEEK | Socket::MSG_TRUNC)[0], USUAL_MESSAGE].max
  end
end
