# What every digest has. An algorithm is loaded when its class is first named.

module Digest
  VERSION = "3.2.1"

  def self.const_missing(name)
    file = "digest/#{name.match?(/\ASHA(256|384|512)\z/) ? "sha2" : name.downcase}"
    begin
      require file
    rescue LoadError
      raise LoadError, "library not found for class Digest::#{name} -- #{file}"
    end
    const_defined?(name, false) ? const_get(name) : raise(NameError.new("uninitialized constant Digest::#{name}", name))
  end

  module Instance
    %i[update finish reset block_length].each do |name|
      define_method(name) { |*| raise "#{self.class} does not implement #{name}()" }
    end
    alias << update
    private :finish

    def digest(text = (whole = true))
      return dup.__send__(:finish) if whole
      reset
      update(text)
      digest!
    end

    def digest! = finish.tap { reset }
    def hexdigest(*text) = Digest.hexencode(digest(*text))
    def hexdigest! = Digest.hexencode(digest!)
    def base64digest(text = nil) = [text ? digest(text) : digest].pack("m0")
    def base64digest! = [digest!].pack("m0")
    def to_s = hexdigest
    def inspect = "#<#{self.class}: #{hexdigest}>"
    def ==(other) = Instance === other ? digest == other.digest : hexdigest == String.try_convert(other)
    def new = dup.reset
    def digest_length = digest.bytesize
    def length = digest_length
    alias size length

    def file(path)
      File.open(path, "rb") do |file|
        chunk = String.new
        update(chunk) while file.read(1 << 16, chunk)
      end
      self
    end
  end

  class Class
    include Instance

    def self.digest(text = (raise ArgumentError, "no data given"), *args) = new(*args).digest(text)
    def self.hexdigest(*args) = Digest.hexencode(digest(*args))
    def self.base64digest(*args) = [digest(*args)].pack("m0")
    def self.file(path, *args) = new(*args).file(path)
  end
end

def Digest(name) = Digest.const_defined?(name, false) ? Digest.const_get(name) : Digest.const_missing(name.to_sym)
