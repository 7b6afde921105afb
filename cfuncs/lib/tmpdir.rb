# Folders for temporary files.
class Dir
  def self.tmpdir
    candidates = [*ENV.values_at("TMPDIR", "TMP", "TEMP").compact, "/tmp", "."]
    found = candidates.find { File.directory?(it) && File.writable?(it) }
    found ? File.expand_path(found) : raise(ArgumentError, "could not find a temporary directory")
  end

  def self.mktmpdir(affixes = nil, parent = nil)
    prefix, suffix = Array(affixes || "d").map { it.delete("/") }
    begin
      unique = "#{Time.now.strftime("%Y%m%d")}-#{$$}-#{Random.new.rand(2**32).to_s(36)}"
      path = File.join(parent || tmpdir, "#{prefix}#{unique}#{suffix}")
      mkdir(path, 0o700)
    rescue Errno::EEXIST
      retry
    end
    return path unless block_given?
    remove = ->(entry) do
      next File.unlink(entry) unless File.lstat(entry).directory?
      each_child(entry) { remove.(File.join(entry, it)) }
      rmdir(entry)
    end
    begin
      yield path.dup
    ensure
      remove.(path)
    end
  end
end
