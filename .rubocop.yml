# `.ci/rubocop` runs this. Each exception says what Lazuli needs it for.

AllCops:
  # The newest that Debian 12's RuboCop can parse. Newer syntax that a test is about goes in an `eval`.
  TargetRubyVersion: 3.2
  NewCops: disable
  SuggestExtensions: false
  Exclude:
    - target/**/*
    # The files that are older than this check.
    <% File.foreach(".ci/unlinted.txt", chomp: true) do |path| %>
    - <%= path %>
    <% end %>

Style/StringLiterals:
  EnforcedStyle: double_quotes
Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
Naming/RescuedExceptionsVariableName:
  PreferredName: error

# Lazuli has no Gemfile, and its `gems.rb` files are not one.
Bundler:
  Enabled: false

# A builtin is compiled from its `def` alone, and a file opens with one comment for all its classes.
Style/FrozenStringLiteralComment:
  Enabled: false
Style/Documentation:
  Enabled: false

# The core library has CRuby's names and signatures, and one method covers all the forms of a call.
Metrics:
  Enabled: false
Naming/AccessorMethodName:
  Enabled: false
Naming/PredicateName:
  Enabled: false
Style/OptionalBooleanParameter:
  Enabled: false

# In the core library these forms are chosen for what they call: `Integer === x` asks nothing of `x`, `x > 0` and
# `while true` call no method, a literal block is inlined, and a modifier before `def` is read at build time.
Style/CaseEquality:
  Enabled: false
Style/NumericPredicate:
  Enabled: false
Style/InfiniteLoop:
  Enabled: false
Style/ExplicitBlockArgument:
  Enabled: false
Style/AccessModifierDeclarations:
  Enabled: false
