# The gem uses `RubyVM` without asking whether it is there. test-unit does without the gem after a LoadError.
raise LoadError, "power_assert needs RubyVM, which Lazuli does not have"
