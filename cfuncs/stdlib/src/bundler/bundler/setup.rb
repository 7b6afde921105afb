require "bundler"

Bundler.setup
