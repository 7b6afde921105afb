require_relative "fileutils/permissions"
require_relative "fileutils/tree"

# The shell's commands for files. With `verbose: true` each prints itself as the shell would have it, and with
# `noop: true` it does nothing.
module FileUtils
  VERSION = "1.8.0".freeze

  module_function

  def pwd = Dir.pwd

  def cd(folder, verbose: nil, &block)
    fu_output_message "cd #{folder}" if verbose
    Dir.chdir(folder, &block).tap { fu_output_message "cd -" if verbose && block }
  end

  def uptodate?(target, sources)
    File.exist?(target) && sources.all? { |source| !File.exist?(source) || File.mtime(target) > File.mtime(source) }
  end

  def mkdir(list, mode: nil, noop: nil, verbose: nil)
    fu_announce("mkdir", mode && format("-m %03o", mode), Tree.paths(list)) if verbose
    Tree.paths(list).each { |path| Tree.make_folder(path, mode) } unless noop
  end

  def mkdir_p(list, mode: nil, noop: nil, verbose: nil)
    fu_announce("mkdir -p", mode && format("-m %03o", mode), Tree.paths(list)) if verbose
    Tree.paths(list).each { |path| Tree.make_folders(path, mode) unless noop }
  end

  def rmdir(list, parents: nil, noop: nil, verbose: nil)
    fu_announce("rmdir", parents && "-p", Tree.paths(list)) if verbose
    return if noop

    Tree.paths(list).each do |path|
      Dir.rmdir(path)
      begin
        Dir.rmdir(path = File.dirname(path)) while parents && ![".", path].include?(File.dirname(path))
      rescue Errno::ENOTEMPTY, Errno::EEXIST, Errno::EINVAL, Errno::ENOENT, Errno::EBUSY
        next
      end
    end
  end

  def ln(source, destination, force: nil, noop: nil, verbose: nil)
    fu_announce("ln", force && "-f", source, destination) if verbose
    return if noop

    Tree.each_pair(source, destination) do |from, to|
      remove_file(to, true) if force
      File.link(from, to)
    end
  end

  def ln_s(source, destination, force: nil, relative: false, target_directory: true, noop: nil, verbose: nil)
    flags = "-s#{"f" if force}#{"T" unless target_directory}"
    fu_announce("ln", flags, source, destination) if verbose && !relative
    Tree.each_pair(source, destination, into_folder: target_directory) do |from, to|
      from = Tree.relative_path(from, File.dirname(to)) if relative
      fu_announce("ln", flags, from, to) if verbose && relative
      next if noop

      remove_file(to, true) if force
      File.symlink(from, to)
    end
  end

  def ln_sf(source, destination, noop: nil, verbose: nil) = ln_s(source, destination, force: true, noop:, verbose:)

  def ln_sr(source, destination, target_directory: true, force: nil, noop: nil, verbose: nil)
    ln_s(source, destination, relative: true, target_directory:, force:, noop:, verbose:)
  end

  def cp_lr(source, destination, noop: nil, verbose: nil, dereference_root: true, remove_destination: false)
    fu_announce("cp -lr", remove_destination && "--remove-destination", source, destination) if verbose
    return if noop

    Tree.each_distinct_pair(source, destination) do |from, to|
      link_entry(from, to, dereference_root, remove_destination)
    end
  end

  def link_entry(source, destination, dereference_root = false, remove_destination = false)
    source = dereference_root ? File.realpath(source) : File.path(source)
    Tree.mirror(source, File.path(destination), remove_destination, false) { |from, to| File.link(from, to) }
  end

  def cp(source, destination, preserve: nil, noop: nil, verbose: nil)
    fu_announce("cp", preserve && "-p", source, destination) if verbose
    Tree.each_distinct_pair(source, destination) { |from, to| copy_file(from, to, preserve) } unless noop
  end

  def cp_r(source, destination, preserve: nil, noop: nil, verbose: nil, dereference_root: true, remove_destination: nil)
    fu_announce("cp -r#{"p" if preserve}", remove_destination && "--remove-destination", source, destination) if verbose
    return if noop

    Tree.each_distinct_pair(source, destination) do |from, to|
      copy_entry(from, to, preserve, dereference_root, remove_destination)
    end
  end

  def copy_entry(source, destination, preserve = false, dereference_root = false, remove_destination = false)
    source = dereference_root && File.symlink?(source) ? File.realpath(source) : File.path(source)
    Tree.copy(source, File.path(destination), preserve, remove_destination)
  end

  def copy_file(source, destination, preserve = false, dereference = true)
    Tree.copy_contents(source, destination)
    Tree.copy_metadata(dereference ? File.stat(source) : File.lstat(source), destination) if preserve
    nil
  end

  def copy_stream(source, destination) = IO.copy_stream(source, destination)

  def mv(source, destination, force: nil, noop: nil, verbose: nil, secure: nil)
    fu_announce("mv", force && "-f", source, destination) if verbose
    return if noop

    Tree.each_distinct_pair(source, destination) { |from, to| Tree.forgiving(force) { Tree.move(from, to, secure) } }
  end

  def rm(list, force: nil, noop: nil, verbose: nil)
    fu_announce("rm", force && "-f", Tree.paths(list)) if verbose
    Tree.paths(list).each { |path| remove_file(path, force) } unless noop
  end

  def rm_r(list, force: nil, noop: nil, verbose: nil, secure: nil)
    fu_announce("rm -r#{"f" if force}", Tree.paths(list)) if verbose
    Tree.paths(list).each { |path| secure ? remove_entry_secure(path, force) : remove_entry(path, force) } unless noop
  end

  def rm_f(list, noop: nil, verbose: nil) = rm(list, force: true, noop:, verbose:)
  def rm_rf(list, noop: nil, verbose: nil, secure: nil) = rm_r(list, force: true, noop:, verbose:, secure:)
  def remove_file(path, force = false) = Tree.forgiving(force) { File.unlink(path) }
  def remove_entry(path, force = false) = Tree.remove(File.path(path), force)
  def remove_entry_secure(path, force = false) = Tree.forgiving(force) { Tree.remove_securely(File.path(path)) }

  def remove_dir(path, force = false)
    raise Errno::ENOTDIR, File.path(path) unless force || File.directory?(path)

    remove_entry(path, force)
  end

  def compare_file(one, other)
    File.size(one) == File.size(other) &&
      File.open(one, "rb") { |left| File.open(other, "rb") { |right| compare_stream(left, right) } }
  end

  def compare_stream(one, other)
    while (block = one.read(65_536))
      return false unless block == other.read(65_536)
    end
    other.read(1).nil?
  end

  def install(source, destination, mode: nil, owner: nil, group: nil, preserve: nil, noop: nil, verbose: nil)
    flags = [preserve && "-p", mode && "-m #{Permissions.describe(mode)}", owner && "-o #{owner}",
             group && "-g #{group}"]
    fu_announce("install -c", *flags, source, destination) if verbose
    return if noop

    Tree.each_distinct_pair(source, destination) do |from, to|
      stat = File.stat(from)
      next if File.exist?(to) && compare_file(from, to)

      to += File.basename(from) if to.end_with?("/")
      Tree.make_folders(File.dirname(to), nil)
      remove_file(to, true)
      copy_file(from, to)
      File.utime(stat.atime, stat.mtime, to) if preserve
      File.chmod(Permissions.mode_for(mode, from), to) if mode
      File.chown(*Permissions.owner(owner, group), to) if owner || group
    end
  end

  def chmod(mode, list, noop: nil, verbose: nil)
    fu_announce("chmod", Permissions.describe(mode), Tree.paths(list)) if verbose
    Tree.paths(list).each { |path| Permissions.change_mode(mode, path) } unless noop
  end

  def chown(user, group, list, noop: nil, verbose: nil)
    fu_announce("chown", group || !user ? "#{user}:#{group}" : user, Tree.paths(list)) if verbose
    Tree.paths(list).each { |path| File.lchown(*Permissions.owner(user, group), path) } unless noop
  end

  # rubocop:disable Naming/MethodName
  def chmod_R(mode, list, noop: nil, verbose: nil, force: nil)
    fu_announce("chmod -R#{"f" if force}", Permissions.describe(mode), Tree.paths(list)) if verbose
    Tree.paths(list).each { |root| Tree.walk(root, force) { |path| Permissions.change_mode(mode, path) } } unless noop
  end

  def chown_R(user, group, list, noop: nil, verbose: nil, force: nil)
    fu_announce("chown -R#{"f" if force}", group || !user ? "#{user}:#{group}" : user, Tree.paths(list)) if verbose
    return if noop

    owner = Permissions.owner(user, group)
    Tree.paths(list).each { |root| Tree.walk(root, force) { |path| File.lchown(*owner, path) } }
  end
  # rubocop:enable Naming/MethodName

  def touch(list, noop: nil, verbose: nil, mtime: nil, nocreate: nil)
    fu_announce("touch", nocreate && "-c", mtime&.strftime("-t %Y%m%d%H%M.%S"), Tree.paths(list)) if verbose
    return if noop

    Tree.paths(list).each do |path|
      File.open(path, "a").close unless nocreate || File.exist?(path)
      File.utime(mtime, mtime, path)
    end
  end

  {
    pwd: %i[getwd], cd: %i[chdir], mkdir_p: %i[mkpath makedirs], ln: %i[link], ln_s: %i[symlink], cp: %i[copy],
    mv: %i[move], rm: %i[remove], rm_f: %i[safe_unlink], rm_rf: %i[rmtree], compare_file: %i[cmp identical?]
  }.each do |name, aliases|
    aliases.each { |other| module_function alias_method(other, name) }
  end

  METHODS = singleton_methods(false).freeze
  HARMLESS = %i[pwd getwd uptodate? compare_file cmp identical? compare_stream].freeze
  private_constant :HARMLESS

  # The keywords of each command that has any.
  keywords_of = ->(name) { instance_method(name).parameters.filter_map { |kind, keyword| keyword if kind == :key } }
  OPT_TABLE = METHODS.to_h { |name| [name.to_s, keywords_of.call(name)] }.reject { |_, list| list.empty? }.freeze

  # Rake and others replace this method, or set the two variables.
  def fu_output_message(message) = (@fileutils_output || $stdout).puts("#{@fileutils_label}#{message}")
  def fu_announce(*words) = fu_output_message(words.flatten.select(&:itself).join(" "))
  private_class_method :fu_output_message, :fu_announce

  class << self
    def commands = OPT_TABLE.keys
    def options = OPT_TABLE.values.flatten.uniq.map(&:to_s)
    def options_of(name) = OPT_TABLE[name.to_s].map(&:to_s)
    def collect_method(option) = commands.select { |name| have_option?(name, option) }

    def have_option?(name, option)
      OPT_TABLE.fetch(name.to_s) { raise ArgumentError, "no such method: #{name}" }.include?(option)
    end

    private

    # A module with the same commands, each of which has these options by default.
    def variant(**defaults)
      made = Module.new.include(self)
      METHODS.each do |name|
        preset = defaults.slice(*OPT_TABLE[name.to_s])
        if defaults[:noop] && !preset[:noop] && !HARMLESS.include?(name)
          made.define_method(name) { |*, **| nil }
        else
          made.define_method(name) { |*arguments, **options, &block| super(*arguments, **preset, **options, &block) }
        end
      end
      made.__send__(:private, *METHODS)
      made.extend(made).public_class_method(*METHODS)
    end
  end

  Verbose = variant(verbose: true)
  NoWrite = variant(noop: true)
  DryRun = variant(noop: true, verbose: true)
end
