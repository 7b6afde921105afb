require_relative "optparse"
