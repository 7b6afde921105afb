# Random text in common forms, for anything that has `bytes`.
module Random::Formatter
  ALPHANUMERIC = [*"A".."Z", *"a".."z", *"0".."9"].each(&:freeze).freeze

  def random_bytes(count = nil) = bytes(count ? count.to_int : 16)
  def hex(count = nil) = random_bytes(count).unpack1("H*")
  def base64(count = nil) = [random_bytes(count)].pack("m0")
  def urlsafe_base64(count = nil, padding = false) = base64(count).tr("+/", "-_").delete(padding ? "" : "=")
  def alphanumeric(count = nil, chars: ALPHANUMERIC) = choose(chars, count.nil? ? 16 : count)
  def uuid = uuid_from(random_bytes(16), 4)
  alias uuid_v4 uuid

  # It starts with the time in milliseconds, and then up to 12 bits of their fraction.
  def uuid_v7(extra_timestamp_bits: 0)
    bits = Integer(extra_timestamp_bits)
    raise ArgumentError, "extra_timestamp_bits must be in 0..12" unless bits.between?(0, 12)
    ticks = (Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond) << 12) / 1_000_000
    blurred = ticks ^ (random_bytes(2).unpack1("n") & (0xfff >> bits))
    uuid_from([blurred >> 12 << 16 | blurred & 0xfff].pack("Q>") + random_bytes(8), 7)
  end

  private

  # Each draw yields as many characters as fit in 32 bits.
  def choose(characters, count)
    raise ArgumentError, "count must be a number, not #{count.inspect}" unless Numeric === count
    base = characters.size
    return characters.join * count if base < 2
    per_draw = (1..32).take_while { base**it <= 1 << 32 }.last
    (0...count).each_slice(per_draw).flat_map do |slice|
      drawn = random_number(base**per_draw)
      slice.each_index.map { characters[drawn / base**it % base] }
    end.join
  end
end
