require "fileutils"

module Gem
  # Installs a gem over the same version. RubyGems would first delete that, and with it what CRuby has put in its `lib`,
  # and leave nothing usable if the build then failed. So it is given other folders to delete and fill.
  class Staging
    attr_reader :gem_dir

    def initialize(spec, final_gem_dir)
      @spec = spec
      @final_gem_dir = final_gem_dir
      @gem_dir = "#{final_gem_dir}.new"
      @final_extension_dir = spec.extension_dir
      staged = "#{@final_extension_dir}.new"
      spec.define_singleton_method(:extension_dir) { staged }
    end

    # Each file is replaced in one step. Other files stay in a gem with an extension, since a build has made them.
    def move_files
      fresh = entries(@gem_dir)
      stale = @spec.extensions.empty? ? entries(@final_gem_dir) - fresh : []
      fresh.each { |entry| move(File.join(@gem_dir, entry), File.join(@final_gem_dir, entry)) }
      FileUtils.rm_rf([@gem_dir, *stale.map { |entry| File.join(@final_gem_dir, entry) }])
      @gem_dir = @final_gem_dir
    end

    def move_extension
      staged = @spec.extension_dir
      @spec.singleton_class.remove_method(:extension_dir)
      return unless File.directory?(staged)

      old = "#{@final_extension_dir}.old"
      FileUtils.rm_rf(old)
      File.rename(@final_extension_dir, old) if File.exist?(@final_extension_dir)
      File.rename(staged, @final_extension_dir)
      FileUtils.rm_rf(old)
    end

    private

    def entries(folder) = Dir.glob("**/*", File::FNM_DOTMATCH, base: folder) - ["."]
    def folder?(path) = File.directory?(path) && !File.symlink?(path)

    def move(from, to)
      FileUtils.rm_rf(to) if folder?(from) != folder?(to)
      folder?(from) ? FileUtils.mkdir_p(to) : File.rename(from, to)
    end
  end
end
