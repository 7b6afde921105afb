require_relative "sample/build"

Dir.mktmpdir do |folder|
  $LOAD_PATH << folder
  build_extension("missing", folder, "-Wl,-z,now")
  begin
    require "missing"
  rescue LoadError => error
    puts error.message[/undefined symbol: \w+/]
  end

  File.write("#{folder}/broken.so", "not a library")
  begin
    require "broken"
  rescue LoadError => error
    puts error.class
  end

  build_extension("calls", folder)
  show { $LOAD_PATH.resolve_feature_path("calls").first }
  show { [require("calls"), require("calls.so"), require("#{folder}/calls"), File.basename($LOADED_FEATURES.last)] }
  show { Calls.method(:add).source_location }
end
