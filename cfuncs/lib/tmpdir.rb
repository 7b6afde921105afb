# Folders for temporary files.
class Dir
  def self.tmpdir
    found = [*ENV.values_at("TMPDIR", "TMP", "TEMP"), "/tmp", "."].find { it && File.directory?(it) && File.writable?(it) }
    found ? File.expand_path(found) : raise(ArgumentError, "could not find a temporary directory")
  end

  def self.mktmpdir(affixes = nil, parent = nil)
    prefix, suffix = Array(affixes || "d").map { it.delete("/") }
    begin
      path = File.join(parent || tmpdir, "#{prefix}#{Time.now.strftime("%Y%m%d")}-#{$$}-#{Random.new.rand(2**32).to_s(36)}#{suffix}")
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
