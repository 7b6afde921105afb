# builtin: true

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
    "includedir" => "#{TOPDIR}/include", "sitearch" => RUBY_PLATFORM, "topdir" => "#{library}/#{RUBY_PLATFORM}",
    "vendorarchdir" => "#{library}/vendor/#{RUBY_PLATFORM}", "srcdir" => library, "DESTDIR" => "",
    "LIBRUBY_A" => "liblazuli-none.a"
  }.transform_values(&:dup)

  # What builds an extension. A name in `$()` may be changed by `mkmf`, or on the command line of `make`.
  TOOLS = {
    "CC" => "cc", "CXX" => "c++", "CPP" => "$(CC) -E", "AR" => "ar", "ARFLAGS" => "rcD ", "AS" => "as", "LD" => "ld",
    "NM" => "nm", "RANLIB" => "ranlib", "OBJCOPY" => "objcopy", "OBJDUMP" => "objdump", "STRIP" => "strip",
    "PKG_CONFIG" => "pkg-config", "GCC" => "yes", "GNU_LD" => "yes", "CC_VERSION" => "$(CC) --version",
    "optflags" => "-O3 -fno-fast-math", "debugflags" => "", "cppflags" => "", "cxxflags" => "",
    "warnflags" => "-Wall -Werror=implicit-function-declaration -Wno-unused-parameter -Wno-unused-value",
    "cflags" => "$(optflags) $(debugflags) $(warnflags)", "CFLAGS" => "$(cflags) -fPIC",
    "CXXFLAGS" => "$(optflags) $(debugflags)", "CPPFLAGS" => " $(DEFS) $(cppflags)", "DEFS" => "", "ARCH_FLAG" => "",
    "CCDLFLAGS" => "-fPIC", "LDFLAGS" => "-L.", "DLDFLAGS" => "", "LIBS" => "-lm -lpthread", "DLDLIBS" => "-lc",
    "LDSHARED" => "$(CC) -shared", "LDSHAREDXX" => "$(CXX) -shared", "OUTFLAG" => "-o ", "COUTFLAG" => "-o ",
    "CSRCFLAG" => "", "CPPOUTFILE" => "-o conftest.i", "WERRORFLAG" => "-Werror", "ASMEXT" => "S",
    "LIBPATHFLAG" => "-L%1$-s", "RPATHFLAG" => "-Wl,-rpath,%1$-s", "LIBPATHENV" => "LD_LIBRARY_PATH",
    "INSTALL" => "install -c", "INSTALL_PROGRAM" => "$(INSTALL)", "INSTALL_SCRIPT" => "$(INSTALL)",
    "INSTALL_DATA" => "$(INSTALL) -m 644", "MAKEDIRS" => "mkdir -p", "MKDIR_P" => "mkdir -p", "CP" => "cp",
    "RM" => "rm -f", "RMALL" => "rm -fr", "RMDIRS" => "rmdir --ignore-fail-on-non-empty -p", "TOUCH" => "touch",
    "MKMF_VERBOSE" => "0", "rubyarchhdrdir" => "$(rubyhdrdir)", "rubyhdrdir" => "$(kitdir)/include",
    "sitehdrdir" => "$(sitedir)/include", "sitearchhdrdir" => "$(sitehdrdir)", "vendorhdrdir" => "$(vendordir)/include",
    "vendorarchhdrdir" => "$(vendorhdrdir)", "LIBRUBYARG" => "$(LIBRUBYARG_SHARED)",
    "LIBRUBYARG_STATIC" => "$(LIBRUBYARG_SHARED)",
    "LIBRUBYARG_SHARED" => "-L$(kitdir)/lib -Wl,--push-state,--as-needed -llazuli-ruby -Wl,--pop-state"
  }.freeze
  private_constant :TOOLS

  # Only a build asks for this, so that is when the headers are written out.
  autoload :MAKEFILE_CONFIG, "rbconfig/kit"

  def self.expand(text, config = CONFIG)
    expanded = text.gsub(/\$\$|\$\(([^()]+)\)|\$\{([^{}]+)\}/) do |reference|
      name = $1 || $2
      next "$" unless name

      config[name] ? expand(config[name].dup, config.except(name)) : reference
    end
    expanded == text ? text : text.replace(expanded)
  end

  def self.use_kit(cache)
    settings = CONFIG.merge(TOOLS, "kitdir" => __kit_folder(cache))
    settings.each { |name, text| CONFIG[name] = text.dup }
    TOOLS.each_key { |name| expand(CONFIG[name], settings) }
  end
  private_class_method :use_kit
  use_kit("#{ENV["XDG_CACHE_HOME"] || "#{ENV["HOME"]}/.cache"}/lazuli")

  def self.ruby = File.join(CONFIG["bindir"], CONFIG["ruby_install_name"])
end

CROSS_COMPILING = nil
