module FileUtils
  # What the commands do to files and to trees of them. Nothing here follows a symbolic link unless it says so.
  module Tree
    module_function

    def paths(list) = [list].flatten.map { |path| File.path(path) }

    # Yields each source with its destination, which is inside `destination` if that is a folder or there are several.
    def each_pair(sources, destination, into_folder: true)
      destination = File.path(destination)
      list = Array.try_convert(sources)
      is_folder = into_folder && (list || File.directory?(destination))
      paths(sources).each { |path| yield path, is_folder ? File.join(destination, File.basename(path)) : destination }
    end

    def each_distinct_pair(sources, destination)
      each_pair(sources, destination) do |from, to|
        raise ArgumentError, "same file: #{from} and #{to}" if File.identical?(from, to)

        yield from, to
      end
    end

    def lstat(path)
      File.lstat(path)
    rescue SystemCallError
      nil
    end

    def children(folder)
      Dir.children(folder, encoding: folder.ascii_only? ? nil : folder.encoding).map { |name| File.join(folder, name) }
    end

    # Yields a folder before its contents.
    def walk(path, force, &block)
      forgiving(force) do
        yield path
        children(path).each { |child| walk(child, force, &block) } if File.lstat(path).directory?
      end
    end

    def forgiving(force)
      yield
    rescue StandardError
      raise unless force
    end

    def remove(path, force)
      forgiving(force) do
        next File.unlink(path) unless lstat(path)&.directory?

        forgiving(force) { children(path).each { |child| remove(child, force) } }
        Dir.rmdir(path)
      end
    end

    # Locks other users out of each folder before it is listed, so that none can swap an entry for a link meanwhile.
    def remove_securely(path)
      return File.unlink(path) unless File.lstat(path).directory?

      parent = File.stat(File.dirname(File.expand_path(path)))
      if parent.world_writable? && !parent.sticky?
        raise ArgumentError, "parent directory is world writable, FileUtils#remove_entry_secure does not work; " \
                             "abort: #{path.inspect} (parent directory mode #{parent.mode.to_s(8)})"
      end
      File.open(path.sub(%r{(?<=.)/+\z}, ""), File::RDONLY | File::NOFOLLOW) do |folder|
        forgiving(true) { folder.chown(Process.euid, -1) }
        folder.chmod(0o700)
      end
      children(path).each { |child| remove_securely(child) }
      Dir.rmdir(path)
    end

    def make_folder(path, mode)
      path = path.sub(%r{(?<=.)/\z}, "")
      Dir.mkdir(path, mode || 0o777)
      File.chmod(mode, path) if mode
    end

    def make_folders(path, mode)
      return if File.directory?(path)

      parent = File.dirname(path)
      make_folders(parent, mode) unless parent == path
      begin
        make_folder(path, mode)
      rescue SystemCallError
        raise unless File.directory?(path)
      end
    end

    def copy_contents(from, to)
      File.open(from, "rb") { |source| File.open(to, "wb", source.stat.mode) { |sink| IO.copy_stream(source, sink) } }
    end

    # Where the owner cannot be kept, the set-user and set-group bits are not either.
    def copy_metadata(stat, to)
      return forgiving(true) { File.lchown(stat.uid, stat.gid, to) } if stat.symlink?

      File.utime(stat.atime, stat.mtime, to)
      begin
        File.chown(stat.uid, stat.gid, to)
        File.chmod(stat.mode, to)
      rescue Errno::EPERM, Errno::EACCES
        File.chmod(stat.mode & 0o1777, to)
      end
    end

    def copy(from, to, preserve, replace)
      mirror(from, to, replace, preserve) do |source, target, stat|
        case stat.ftype
        when "file" then copy_contents(source, target)
        when "link" then File.symlink(File.readlink(source), target)
        when "fifo" then File.mkfifo(target, stat.mode)
        when "socket" then make_socket(target, stat.mode)
        else raise "cannot handle device file"
        end
      end
    end

    def make_socket(path, mode)
      require "socket"
      UNIXServer.new(path).close
      File.chmod(mode, path)
    end

    # Makes the folders of one tree at another place, and yields for everything else.
    def mirror(from, to, replace, preserve, &block)
      stat = File.lstat(from)
      File.unlink(to) if replace && lstat(to)&.directory? == false
      if stat.directory?
        is_inside = "#{File.expand_path(to)}/".start_with?("#{File.expand_path(from)}/")
        raise ArgumentError, "cannot copy directory #{from} to itself #{to}" if is_inside

        inside = children(from)
        Dir.mkdir(to) unless File.directory?(to)
        inside.each { |child| mirror(child, File.join(to, File.basename(child)), replace, preserve, &block) }
      else
        yield from, to, stat
      end
      copy_metadata(stat, to) if preserve
    end

    def move(from, to, secure)
      raise Errno::EEXIST, to if lstat(to)&.directory?

      File.stat(to) if from == to # A link that leads nowhere cannot take its own place.
      File.rename(from, to)
    rescue Errno::EXDEV, Errno::EPERM
      copy(from, to, true, true)
      secure ? remove_securely(from) : remove(from, false)
    end

    # The way from one folder to a path, with the links of both resolved as far as they exist.
    def relative_path(path, folder)
      target, start = [path, folder].map { |it| resolve(File.absolute_path(it)).split("/") }
      shared = target.zip(start).take_while { |one, other| one == other }.size
      steps = [".."] * (start.size - shared) + target.drop(shared)
      steps.empty? ? "." : steps.join("/")
    end

    def resolve(path)
      File.realpath(path)
    rescue SystemCallError
      File.join(resolve(File.dirname(path)), File.basename(path))
    end
  end
  private_constant :Tree
end
