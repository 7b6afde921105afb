require_relative "http"
require "openssl"
