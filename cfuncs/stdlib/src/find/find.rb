# Walks trees of folders, from the top down and in the order of names. It follows no symbolic link.
module Find
  VERSION = "0.2.0".freeze

  module_function

  def find(*roots, ignore_error: true)
    return enum_for(__method__, *roots, ignore_error:) unless block_given?

    absent = roots.find { |root| !File.exist?(root) }
    raise Errno::ENOENT, File.path(absent) if absent

    roots.each do |root|
      pending = [File.path(root).dup]
      encoding = pending.first.encoding == Encoding::US_ASCII ? Encoding.find("filesystem") : pending.first.encoding
      while (path = pending.pop)
        catch(:prune) do
          yield path.dup
          names = begin
            File.lstat(path).directory? ? Dir.children(path, encoding:) : []
          rescue Errno::ENOENT, Errno::EACCES, Errno::ENOTDIR, Errno::ELOOP, Errno::ENAMETOOLONG, Errno::EINVAL
            ignore_error ? [] : raise
          end
          names.sort.reverse_each { |name| pending << File.join(path, name) }
        end
      end
    end
    nil
  end

  # Leaves out what is inside the path that the block has been given.
  def prune = throw(:prune)
end
