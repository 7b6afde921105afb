require "erb/escape"

class ERB
  # Escaping for use in templates.
  module Util
    include Escape

    def html_escape(text) = Escape.html_escape(text)
    def url_encode(text) = text.to_s.b.gsub(/[^\w.~-]/n) { format("%%%02X", it.ord) }.force_encoding(text.to_s.encoding)
    alias h html_escape
    alias u url_encode
    module_function :html_escape, :h, :url_encode, :u
  end
end
