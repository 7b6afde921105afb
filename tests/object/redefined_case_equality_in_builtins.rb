# Builtins do not call a user's redefinition of Numeric.===.
calls = 0
Numeric.define_singleton_method(:===) { |other| calls += 1; super(other) }
[1, 2].first(1);
(1..3).to_a;
(1..3).include?(2);
[1, 2].sum; 3.times.to_a; (1..3).size; 1.step(3).to_a; Time.at(0); (1..4).each_slice(2).to_a; [1, 2][0..]
p calls
