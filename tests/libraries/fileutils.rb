require "fileutils"
require "find"
require "tempfile"
require "tmpdir"
require_relative "show"

def tree(root) = Find.find(root).map { |path| File.symlink?(path) ? "#{path}->#{File.readlink(path)}" : path }
def mode(path) = format("%o", File.stat(path).mode & 0o7777)

Dir.mktmpdir do |folder|
  FileUtils.cd(folder) do
    FileUtils.mkdir_p(%w[a/b/c out], mode: 0o750, verbose: true)
    File.write("a/one", "1")
    FileUtils.touch("a/b/two", mtime: Time.at(1000))
    FileUtils.ln_s("../out", "a/link", verbose: true)
    File.write("out/kept", "")
    FileUtils.cp_r("a", "copy", preserve: true, verbose: true)
    p tree("copy"), File.mtime("copy/b/two").to_i, mode("copy/b")
    show { FileUtils.cp("a/one", "a") }
    FileUtils.mv(%w[copy/one copy/b], "out", verbose: true)
    FileUtils.install("a/one", "bin/tool", mode: "u=rwx,go=rx", verbose: true)
    p mode("bin/tool"), FileUtils.identical?("a/one", "bin/tool"), FileUtils.uptodate?("a/one", ["a/b/two"])
    ["go-x", "g=u", "a+t,u-w", 0o600].each { |change| puts mode(FileUtils.chmod(change, "bin/tool").first) }
    FileUtils.ln_sr("a/one", "out/b/near")
    FileUtils::DryRun.rm_rf("a")
    FileUtils::NoWrite.rm_rf("a")
    FileUtils.rm_r(%w[a copy], secure: true)
    FileUtils.rm_f("absent")
    show { FileUtils.rmdir("out") }
    p tree(".")
    p(Find.find("out").with_object([]) { |path, seen| seen << path })
    Find.find("out") { |path| path.end_with?("b") ? Find.prune : puts(path) }

    file = Tempfile.new(["pre/fix", ".txt"], ".")
    file << "text"
    p File.basename(file.path).then { |name| [name[0, 6], File.extname(name)] }, file.size, mode(file.path)
    file.close
    path = file.path
    p file.open.read, file.close!, file.path, File.exist?(path)
    p File.exist?(Tempfile.create("x", ".", &:path)), Tempfile.create("x", ".", anonymous: true, &:path)
  end
end
