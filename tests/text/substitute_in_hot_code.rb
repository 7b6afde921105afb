def shout(text) = text.gsub(/(\w)(\w*)/) { "#{$1.upcase}#{$2}" } + " #{$~[0]}"
def first_long(text) = text.scan(/\w+/) { |word| break "#{word} at #{$~.begin(0)}" if word.size > 3 }
def nested(text) = text.sub(/\d+/) { |digits| digits.gsub(/1/) { "one" } + $&.to_s }
def swapped(text) = text.gsub(/(a)(b)/, '\2\1') + $1.to_s
def fields(text) = [].tap { |all| text.split(",") { all << it } }

p Array.new(400) { [shout("ab cd"), first_long("a bb words"), nested("x12y"), swapped("abab"), fields("a,b,,")] }.uniq
text = +"aaa"
p((text.gsub(/a/) { text << "b" } rescue $!), (text.sub(/a/) rescue $!), ("a".freeze.gsub!(/b/, "") rescue $!.class))
p text.gsub(/a/).with_index { |_, index| index }, text.sub!(/z/) { 1 }, text.gsub!(/b/) { nil }, $~
