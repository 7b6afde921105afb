# CGI's escaping. The native methods work on bytes, in encodings that are compatible with ASCII.

class CGI
  module Escape
    @@accept_charset = Encoding::UTF_8
    TABLE_FOR_ESCAPE_HTML__ = { "'" => "&#39;", "&" => "&amp;", '"' => "&quot;", "<" => "&lt;", ">" => "&gt;" }.freeze

    def escapeElement(text, *names)
      names.flatten!
      names.empty? ? text : text.gsub(%r{</?(?:#{names.join("|")})\b[^<>]*+>?}im) { CGI.escapeHTML(it) }
    end

    def unescapeElement(text, *names)
      names.flatten!
      return text if names.empty?
      text.gsub(%r{&lt;/?(?:#{names.join("|")})\b(?:(?!&[gl]t;).)*+(?:&gt;)?}im) { CGI.unescapeHTML(it) }
    end

    alias escape_element escapeElement
    alias unescape_element unescapeElement
  end

  include Escape
  extend Escape
end
