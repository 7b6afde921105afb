require "cgi/escape"
