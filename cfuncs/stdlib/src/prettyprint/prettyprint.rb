# Lays out text, breaks and groups within a width. A group stays on one line if it fits; otherwise each of its own
# breaks starts a new line.
#
# What follows an undecided break is held back. When the line overflows, the outermost group with such a break is
# broken, so no more than about a line is ever held.
class PrettyPrint
  VERSION = "0.2.0".freeze

  class Group
    attr_reader :depth

    def initialize(depth)
      @depth = depth
      @is_broken = false
      @is_fresh = true
    end

    def break = @is_broken = true
    def break? = @is_broken

    # True only the first time that it is asked.
    def first? = @is_fresh.tap { @is_fresh = false }
  end

  # Text that is held back. A break also has its group, and the indentation of the line that it may start.
  Held = Struct.new(:text, :width, :group, :indent)
  private_constant :Held

  def self.format(output = +"", maxwidth = 79, newline = "\n", genspace = nil)
    printer = new(output, maxwidth, newline, &genspace)
    yield printer
    printer.flush
    output
  end

  def self.singleline_format(output = +"", *)
    yield SingleLine.new(output)
    output
  end

  attr_reader :output, :maxwidth, :newline, :genspace, :indent

  def initialize(output = +"", maxwidth = 79, newline = "\n", &genspace)
    @output = output
    @maxwidth = maxwidth
    @newline = newline
    @genspace = genspace || ->(count) { " " * count }
    @indent = @column = @held_width = 0
    @held = []
    @open_groups = [Group.new(0)]
  end

  def current_group = @open_groups.last

  def text(text, width = text.length)
    return hold(Held.new(text, width)) unless @held.empty?

    @output << text
    @column += width
  end

  def breakable(separator = " ", width = separator.length)
    return hold(Held.new(separator, width, current_group, @indent)) unless current_group.break?

    flush
    start_line(@indent)
  end

  # A break that is taken only if what follows it does not fit.
  def fill_breakable(separator = " ", width = separator.length) = group { breakable(separator, width) }

  def group(indent = 0, opening = "", closing = "", opening_width = opening.length, closing_width = closing.length)
    text(opening, opening_width)
    group_sub { nest(indent) { yield } }
    text(closing, closing_width)
  end

  def group_sub
    @open_groups << Group.new(@open_groups.size)
    yield
  ensure
    @open_groups.pop
  end

  def nest(indent)
    @indent += indent
    yield
  ensure
    @indent -= indent
  end

  def flush = release(@held.size)

  def break_outmost_groups
    while @column + @held_width > @maxwidth && (index = outermost_break)
      group = @held[index].group
      group.break
      @open_groups.first(group.depth).each(&:break)
      index += 1 while @held[index + 1] && !@held[index + 1].group
      release(index + 1)
    end
  end

  private

  def hold(piece)
    @held << piece
    @held_width += piece.width
    break_outmost_groups
  end

  # The index of the last held break, among those that are least deep.
  def outermost_break
    best = nil
    @held.each_with_index do |piece, index|
      best = index if piece.group && (best.nil? || piece.group.depth <= @held[best].group.depth)
    end
    best
  end

  def release(count)
    count.times do
      piece = @held.shift
      @held_width -= piece.width
      next start_line(piece.indent) if piece.group&.break?

      @output << piece.text
      @column += piece.width
    end
  end

  def start_line(indent)
    @output << @newline
    @output << @genspace.call(indent)
    @column = indent
  end

  # The same interface, with no break ever taken.
  class SingleLine
    def initialize(output, *)
      @output = output
      @open_groups = [Group.new(0)]
    end

    def text(text, _width = nil) = @output << text
    def breakable(separator = " ", _width = nil) = @output << separator
    alias fill_breakable breakable
    def nest(_indent) = yield
    def flush = nil
    def first? = @open_groups.last.first?

    def group(_indent = nil, opening = "", closing = "", *)
      @open_groups << Group.new(@open_groups.size)
      @output << opening
      yield
      @output << closing
      @open_groups.pop
    end
  end
end
