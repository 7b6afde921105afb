require_relative "show"
require "cgi/escape"
require "erb/escape"

p ERB::Escape.html_escape(%(<a href="x">é & 'b'</a>)), ERB::Escape.html_escape(12), CGI.escapeHTML("<".encode("UTF-16LE"))
p CGI.unescapeHTML("&lt;&amp;amp;&#39;&apos;&#x1F600;&#233;&#99999999999;&#;&nope;&"), CGI.unescapeHTML("&#233;&#65;".b)
p CGI.escape("a b+é~*"), CGI.escapeURIComponent("a b/"), CGI.unescape("a+b%C3%A9%zz%4"), CGI.unescapeURIComponent("a+%20")
p CGI.unescape("%FF".b).encoding, CGI.escapeElement("<a><b>", "a"), CGI.unescapeElement("&lt;a&gt;&lt;b&gt;", ["b"])
show { CGI.escapeHTML(nil) }
