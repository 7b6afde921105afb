# The details of a failed conversion, and the refusal to copy an Encoding.

class Encoding
  def clone(freeze: true) = raise(TypeError, "can't clone #{self.class}")
  def dup = raise(TypeError, "can't copy singleton #{__name}")

  class UndefinedConversionError < EncodingError
    def source_encoding = @__source
    def destination_encoding = @__destination
    def source_encoding_name = @__source&.name
    def destination_encoding_name = @__destination&.name
    def error_char = @__bytes
  end

  class InvalidByteSequenceError < EncodingError
    def source_encoding = @__source
    def destination_encoding = @__destination
    def source_encoding_name = @__source&.name
    def destination_encoding_name = @__destination&.name
    def error_bytes = @__bytes
    def readagain_bytes = @__read_again
    def incomplete_input? = @__incomplete
  end
end
