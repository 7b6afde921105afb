# Base64 in the forms of RFC 2045 and RFC 4648.
module Base64
  VERSION = "0.3.0"

  module_function

  def encode64(bytes) = [bytes].pack("m")
  def decode64(text) = text.unpack1("m")
  def strict_encode64(bytes) = [bytes].pack("m0")
  def strict_decode64(text) = text.unpack1("m0")
  def urlsafe_encode64(bytes, padding: true) = [bytes].pack("m0").tr("+/", "-_").delete(padding ? "" : "=")

  def urlsafe_decode64(text)
    missing = text.end_with?("=") ? 0 : -text.size % 4
    "#{text.tr("-_", "+/")}#{"=" * missing}".unpack1("m0")
  end
end
