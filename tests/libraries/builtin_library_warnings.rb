# Built-in libraries load without warnings under $VERBOSE.
$VERBOSE = true
seen = []
Warning.define_singleton_method(:warn) { |text, **| seen << text[/\w+\.rb/] }
%w[date time json yaml erb stringio zlib pathname socket strscan ostruct delegate forwardable pp timeout tmpdir monitor
   digest etc securerandom].each {
  require it
}
p seen.uniq
