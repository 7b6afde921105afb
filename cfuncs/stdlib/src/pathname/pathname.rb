# What `require "pathname"` adds to the core class: the methods for whole trees.
class Pathname
  def self.mktmpdir
    require "tmpdir"
    block_given? ? Dir.mktmpdir { yield new(it) } : new(Dir.mktmpdir)
  end

  # Yields this path and all beneath it, in sorted order, without following links. `throw :prune` skips a folder.
  def find(ignore_error: true)
    return to_enum(__method__, ignore_error:) unless block_given?
    lstat
    waiting = [self]
    while (path = waiting.pop)
      catch(:prune) do
        yield path
        begin
          waiting.concat(path.children.sort.reverse) if path.lstat.directory?
        rescue Errno::ENOENT, Errno::EACCES, Errno::ENOTDIR, Errno::ELOOP
          raise unless ignore_error
        end
      end
    end
  end

  def rmtree
    find.reverse_each(&:unlink) if exist? || symlink?
    self
  end
end
