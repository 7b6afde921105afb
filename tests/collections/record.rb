# Struct and Data, through their generated constructors and the general ones.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

Point = Struct.new(:x, :y)
Options = Struct.new(:size, :end, keyword_init: true)
Wide = Struct.new(*("a".."zz").first(70).map(&:to_sym))
show { [Point.new(1), Point[1, 2], Point.new(y: 2), Point.new(1, y: 2), Point.new({ x: 1 }), Options.new(end: 1), Options] }
show { Point.new(1, 2).then { [it.to_a, it.to_h, it[-1], it["x"], it.dup == it, it.each_pair.to_a, it.instance_variables] } }
show { Wide.new(*1..70).tap { it.br = 0 }.then { [it.a, it.bq, it[69], it.sum] } }
show { [{ Point.new(1, 2) => :found }[Point.new(1, 2)], Point.new.tap { it.x = it }] }
show { Struct.new(:a) { def initialize(a = 5) = super }.new.a }
show { Struct.new(:a) { include Module.new { def initialize(a) = super(a * 2) } }.new(2).a }
show { Point.new(1, 2, 3) }
show { Point.new[2] }
show { Point.new[:z] }
show { Options.new(colour: 1) }
show { Point.new.freeze.x = 1 }

Size = Data.define(:width, :height)
Square = Class.new(Size) { def initialize(width:, height: width) = super }
show { [Size.new(1, 2), Size[height: 2, width: 1], Size.new(1, 2).with(width: 3), Square.new(4), Size.new(1, 2).dup.frozen?] }
show { Size.new(1, 2).then { it in { width: 1, height: Integer } } }
show { Size.new(1) }
show { Size.new(1, 2, 3) }
show { Size.new(width: 1, height: 2, depth: 3) }
