require "uri"
require_relative "show"

["https://u:p@Example.com:443/a/b?q=1 2#top", "http://[::1]:8080", "mailto:a@b.c?subject=hi", "urn:isbn:1?x",
 "//h/p", "?q", "file://localhost/etc", "ftp://h/%2Fa;type=i", "ldap://h/dc=x?cn?sub", "a b", "http://h:x/",
 "http://h/\u00e9", "http://[1::2::3]/", "http://h/%zz", "http://h?%zz"].each do |text|
  show { URI(text).then { |uri| [uri, uri.select(*uri.component)] } }
end
base = URI("http://a/b/c/d?q#f")
["g", "../g", "../../../g", "./", "..", "/g/./h/..", "?y", "#s", "", "//g:81", "x:y", "g//h"].each do |reference|
  p [reference, (base + reference).to_s, base.route_to(base + reference).to_s]
end
show { URI("a").merge("b") }
show { base.dup.tap { |uri| uri.path = "no slash" } }
show { URI("http://u:p@a/").tap { |uri| uri.host = "b" } }
built = URI::HTTPS.build(host: "::1", port: 8443, path: "/x", query: "a=1")
p built.origin, built.request_uri, built.hostname
p URI("HTTP://Host") == URI("http://host/"), Marshal.load(Marshal.dump(base)) == base
p URI.encode_www_form(a: [1, 2], "b c": "\u00e9&~", d: nil), URI.decode_www_form("a=1+2&b&c=%C3%A9%")
p URI.encode_uri_component("a b+"), URI::RFC2396_PARSER.escape("a b/\u00e9"), URI::RFC2396_PARSER.unescape("%C3%A9+")
show { URI.decode_www_form_component("%x") }
p URI::RFC2396_PARSER.extract("see http://a/b, or (mailto:c@d)"), URI::MailTo::EMAIL_REGEXP.match?("a@b.c")
exceptions = %w[a.example example 10.0.0.0/8 b.example:81]
p(exceptions.map { |list| URI::Generic.use_proxy?("b.example", "10.1.1.1", 80, list) })
["http://[::1]x/a", "https://u:p@[::]1:80/a", "//[::1]]"].each do |text|
  [URI::RFC3986_PARSER, URI::RFC2396_PARSER].each { |parser| p((parser.split(text) rescue $!.class)) }
end
