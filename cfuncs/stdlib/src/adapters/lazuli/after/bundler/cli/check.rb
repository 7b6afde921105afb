Gem::Builds.demand = :built if defined?(Bundler::CLI::Check)
