require_relative "show"
require "digest/md5"

%i[MD5 SHA1 SHA256 SHA384 SHA512].each do |name|
  type = Digest.const_get(name)
  digest = type.new << "a" * 200
  p type.hexdigest(""), digest.dup.update("b"), digest.base64digest, [digest.size, digest.block_length]
  p digest == type.hexdigest("a" * 200), digest.digest! == type.digest("a" * 200), digest == type.new
end
p Digest::SHA2.new(384) << "abc", Digest("MD5"), Digest.hexencode("\0\xff")
show { Digest::Base.new }
show { Digest::MD5.digest }
show { Digest::MD5.new << 1 }
show { Digest::Missing }
require "digest/bubblebabble"
p Digest.bubblebabble("Pineapple"), Digest::MD5.bubblebabble("")
p Digest::RMD160.hexdigest("abc")
