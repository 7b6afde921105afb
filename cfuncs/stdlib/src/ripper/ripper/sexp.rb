require "ripper"
