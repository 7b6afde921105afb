# Folders for temporary files.

# Programs count on this library to bring FileUtils.
autoload :FileUtils, "fileutils"

class Dir
  # Finds a name that is not taken.
  module Tmpname
    module_function

    def tmpdir = Dir.tmpdir

    # Yields paths until the block does not fail with EEXIST.
    def create(affixes, parent = nil, max_try: nil, **options)
      raise ArgumentError, "empty parent path" if parent && File.path(parent).empty?
      prefix, suffix = affixes
      prefix, suffix = { prefix:, suffix: suffix || "" }.map do |part, text|
        (String.try_convert(text) or raise ArgumentError, "unexpected #{part}: #{text.inspect}").delete("^,-.0-9A-Z_a-z~")
      end
      (0..).each do |failures|
        unique = "#{Time.now.strftime("%Y%m%d")}-#{$$}-#{Random.urandom(4).unpack1("L").to_s(36)}"
        path = File.join(parent || tmpdir, "#{prefix}#{unique}#{"-#{failures}" if failures > 0}#{suffix}")
        yield path, failures.nonzero?, options, parent
        return path
      rescue Errno::EEXIST
        raise "cannot generate temporary name using '#{affixes}' under '#{parent || tmpdir}'" if max_try && failures + 1 >= max_try
      end
    end
  end

  # A folder that anyone may write to is passed over, unless only a file's owner may remove it.
  def self.tmpdir
    candidates = [*ENV.values_at("TMPDIR", "TMP", "TEMP").compact, "/tmp", "."]
    found = candidates.find { File.directory?(it) && File.writable?(it) && (!File.world_writable?(it) || File.sticky?(it)) }
    found ? File.expand_path(found) : raise(ArgumentError, "could not find a temporary directory")
  end

  def self.mktmpdir(affixes = nil, parent = nil, **)
    path = Tmpname.create(affixes || "d", parent, **) { |name| mkdir(name, 0o700) }
    return path unless block_given?
    begin
      yield path.dup
    ensure
      FileUtils.remove_entry(path)
    end
  end
end
