# builtin: true

# Writes out the headers and the library that extensions are built with.
module RbConfig
  begin
    __unpack_kit(CONFIG["kitdir"])
  rescue SystemCallError
    # As in a container whose user has no home.
    use_kit("#{ENV.fetch("TMPDIR", "/tmp")}/lazuli-#{Process.euid}")
    __unpack_kit(CONFIG["kitdir"])
  rescue SecurityError
    # A VM that may not write files cannot build anything, but may look at the settings.
  end

  MAKEFILE_CONFIG = CONFIG.merge(TOOLS).transform_values(&:dup)
end
