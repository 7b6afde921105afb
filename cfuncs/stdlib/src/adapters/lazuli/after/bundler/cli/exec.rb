return unless defined?(Bundler::CLI::Exec)

module Bundler
  # A gem's command names the Ruby that installed it, on its first line or after a few lines for the shell.
  module AnyRubyScript
    private

    def ruby_shebang?(file)
      super || File.binread(file, 1024).to_s.match?(%r{\A(?:#!/bin/sh\n.*?^=end\n)?#![^\n]*\bruby[\d.]*\r?\n}m)
    end
  end
  CLI::Exec.prepend(AnyRubyScript)
  private_constant :AnyRubyScript
end
