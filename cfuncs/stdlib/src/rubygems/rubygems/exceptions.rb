require "lazuli/gems"
