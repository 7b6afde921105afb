require "erb/escape"

class ERB
  # Escaping for use in templates.
  module Util
    include Escape

    def html_escape(text) = Escape.html_escape(text)
    alias h html_escape
    module_function :html_escape, :h
  end
end
