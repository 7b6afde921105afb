require_relative "../uri"
