inherit_from: ../.rubocop.yml

# A test is about one exact spelling, and often about one that a program should avoid. Layout and the other lints hold.
Style:
  Enabled: false
Naming:
  Enabled: false
Security:
  Enabled: false
Lint/AmbiguousBlockAssociation:
  Enabled: false
Lint/BinaryOperatorWithIdenticalOperands:
  Enabled: false
Lint/ConstantDefinitionInBlock:
  Enabled: false
Lint/DuplicateMethods:
  Enabled: false
Lint/FlipFlop:
  Enabled: false
Lint/FloatComparison:
  Enabled: false
Lint/MissingSuper:
  Enabled: false
Lint/RescueException:
  Enabled: false
Lint/UnreachableLoop:
  Enabled: false
