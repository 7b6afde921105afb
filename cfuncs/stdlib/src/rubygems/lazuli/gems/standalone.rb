# What libraries use of `Gem`, for where there is no RubyGems.

module Gem
  # The release whose interface this follows.
  VERSION = "4.0.0".freeze

  class Exception < RuntimeError; end

  class LoadError < ::LoadError
    attr_accessor :name, :requirement
  end

  class MissingSpecError < LoadError; end
  class MissingSpecVersionError < MissingSpecError; end

  class Platform
    RUBY = "ruby".freeze

    def self.local = new(RUBY_PLATFORM)

    attr_reader :cpu, :os, :version

    def initialize(name)
      @cpu, @os, @version = name.to_s.split("-", 3)
    end

    def to_a = [cpu, os, version]
    def to_s = to_a.compact.join("-")
    def ==(other) = Platform === other && to_a == other.to_a
  end

  # Marking a method as deprecated changes nothing here.
  module Deprecate
    def self.skip_during = yield
    def deprecate(name, *) = name
    def rubygems_deprecate(name, *) = name
  end

  class << self
    def platforms = [Platform::RUBY]
    def loaded_specs = Locator.active.transform_values { |gem| Specification.of(gem) }
    def rubygems_version = Version.new(VERSION)
  end
end

require "lazuli/gems/standalone/version"
require "lazuli/gems/standalone/specification"
