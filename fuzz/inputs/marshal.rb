def item(value) = Marshal.dump(value).byteslice(2..)

def raised
  yield
rescue StandardError, SystemExit, SignalException => error
  error
end

shared = +"shared"
cycle = [].tap { it << { key: it } }
values = [
  [nil, true, false, 0, -124, 70_000, 2**40, -2**70, 1.5, Float::NAN], [:a, :a, :é, shared, shared, "\xFF".b], cycle,
  "あ".encode("EUC-JP"), /a(?<b>é)/ix, Hash.new(1).update(a: 2), { "a" => 1 }.compare_by_identity,
  Hash.ruby2_keywords_hash({ a: 1 }), Point.new(1, "y"), Size.new(2, [3]), Plain.new.extend(Tagged), Bytes.new,
  Custom.new, Text.new("t"), List[1], Table[1, 2], Pattern.new("p"), [String, Kernel, File::Stat], 1..2, ("a"...),
  Set[1, :b], Rational(1, 3), Complex(1.0, 2), Encoding::UTF_8, Time.utc(2001, 2, 3),
  Time.new(70_000, 1, 1, 0, 0, Rational(1, 3), "+09:00"), Time.at(1, 5, :nsec), Date.new(2001, 2, 3),
  DateTime.new(2001, 2, 3, 4, 5, 6, "+07:00"), RuntimeError.new("m"), Errno::ENOENT.new, SystemExit.new(2),
  Interrupt.new, StopIteration.new, KeyError.new("k", receiver: 1, key: 2), raised { nil.missing },
  raised { raise "b", cause: RuntimeError.new }
]

classes = ObjectSpace.each_object(Module).filter_map(&:name).grep_v(/\AErrno::|\A#/).sort
blanks = classes.product([["o", "\0"], ["U", "[\0"], ["u", "\0"], ["d", "0"]])
                .map { |name, (tag, rest)| tag + item(name.to_sym) + rest }

SEEDS = values.each_with_index.map { |value, index| seed("", item(value), index % 8) } + blanks.map { seed("", it) }

variables = %i[
  E K encoding @a @hash mesg bt cause name receiver key status errno signo result begin end excl offset zone nano_num
  nano_den submicro
]
WORDS = [*classes.map(&:to_sym), *variables, nil, 1, -1, 2**30 - 1, 2**64, 0.5, "", "UTF-16LE".b, [], {}, 1..2]
        .map { item(it) } +
        ["I", "e", "C", "o", "u", "U", "d", "S", "c", "@\0", "@\6", ";\0", ";\6", "[\6", "[\7", "{\6", "}\0"]
