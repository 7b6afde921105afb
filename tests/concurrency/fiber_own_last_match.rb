# A Fiber's block has its own last match and last line, apart from those of the scope that it is written in.

"outer" =~ /out/
$_ = "outer line"
fiber = Fiber.new do
  p Regexp.last_match, $_
  "inner" =~ /inn/
  $_ = "inner line"
  Fiber.yield
  p Regexp.last_match, $_
end
fiber.resume
p Regexp.last_match, $_
fiber.resume
p Regexp.last_match, $_
