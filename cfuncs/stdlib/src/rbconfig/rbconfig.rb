# How this Ruby was built, and where it is.
module RbConfig
  executable = begin
    File.readlink("/proc/self/exe")
  rescue SystemCallError, SecurityError
    "vm"
  end
  cpu, system = RUBY_PLATFORM.split("-", 2)
  major, minor, teeny = RUBY_VERSION.split(".")
  TOPDIR = File.dirname(executable, 2)
  library = "#{TOPDIR}/lib/lazuli"

  CONFIG = {
    "MAJOR" => major, "MINOR" => minor, "TEENY" => teeny, "PATCHLEVEL" => RUBY_PATCHLEVEL.to_s,
    "ruby_version" => "#{major}.#{minor}.0", "RUBY_PROGRAM_VERSION" => RUBY_VERSION,
    "RUBY_API_VERSION" => "#{major}.#{minor}", "RUBY_BASE_NAME" => "lazuli",
    "RUBY_INSTALL_NAME" => File.basename(executable), "ruby_install_name" => File.basename(executable),
    "prefix" => TOPDIR, "bindir" => File.dirname(executable), "libdir" => "#{TOPDIR}/lib",
    "datadir" => "#{TOPDIR}/share", "sysconfdir" => "/etc", "rubylibprefix" => library, "rubylibdir" => library,
    "archdir" => "#{library}/#{RUBY_PLATFORM}", "sitedir" => "#{library}/site", "sitelibdir" => "#{library}/site",
    "vendordir" => "#{library}/vendor", "arch" => RUBY_PLATFORM, "host" => RUBY_PLATFORM, "host_cpu" => cpu,
    "host_os" => system, "target_cpu" => cpu, "target_os" => system, "EXEEXT" => "", "DLEXT" => "so", "SOEXT" => "so",
    "PATH_SEPARATOR" => ":", "ENABLE_SHARED" => "no", "CROSS_COMPILING" => "no", "UNICODE_VERSION" => "17.0.0",
    "UNICODE_EMOJI_VERSION" => "17.0", "LIBRUBY" => "liblazuli-static.a", "LIBRUBY_SO" => "liblazuli.so",
    "libdirname" => "libdir", "exec_prefix" => TOPDIR, "mandir" => "#{TOPDIR}/share/man", "build" => RUBY_PLATFORM,
    "target" => RUBY_PLATFORM, "build_os" => system, "build_cpu" => cpu, "host_vendor" => "unknown",
    "rubyarchdir" => "#{library}/#{RUBY_PLATFORM}", "sitearchdir" => "#{library}/site/#{RUBY_PLATFORM}",
    "vendorlibdir" => "#{library}/vendor", "RUBY_SO_NAME" => "lazuli", "OBJEXT" => "o", "LIBEXT" => "a",
    "EXECUTABLE_EXTS" => "", "NULLCMD" => ":", "SHELL" => "/bin/sh", "configure_args" => "",
    "AR" => "ar", "STRIP" => "strip"
  }.transform_values(&:dup)
  MAKEFILE_CONFIG = CONFIG.transform_values(&:dup)

  def self.expand(text, config = CONFIG) = text.replace(text.gsub(/\$[({](\w+)[)}]/) { config.fetch($1, $&) })
  def self.ruby = File.join(CONFIG["bindir"], CONFIG["ruby_install_name"])
end

CROSS_COMPILING = nil
