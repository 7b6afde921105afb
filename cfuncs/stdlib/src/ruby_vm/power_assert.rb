# The gem needs `RubyVM`. To say so at once spares each run of test-unit from loading it and Ripper in vain.
raise LoadError, "power_assert needs RubyVM, which Lazuli does not have"
