# Draws the tables of docs/performance.md, so that the chart has no figures of its own.
#
#   vm bench/chart.rb docs/performance.md > docs/performance.svg

module Chart
  Row = Data.define(:name, :warm, :cold, :memory)

  FONT = 'font-family="sans-serif" font-size="11"'
  ROW_HEIGHT = 14
  TOP = 66
  WIDTH = 900

  # A logarithmic axis on which more is better. What lies beyond it is drawn at its end.
  Panel = Data.define(:title, :left, :width, :ticks) do
    def x(ratio)
      least, most = ticks.minmax
      (left + width * Math.log(ratio.clamp(least, most) / least) / Math.log(most / least)).round(1)
    end
  end
  WARM = Panel.new("Warm speed over YJIT", 175, 320, [0.25, 0.5, 1, 2, 4, 8, 16, 32])
  COLD = Panel.new("Cold speed over YJIT", 530, 200, [0.25, 0.5, 1, 2, 4, 8])
  MEMORY = Panel.new("YJIT's memory over ours", 765, 110, [0.25, 1, 4])

  def self.rows_of(section)
    headings, _, *lines = section.lines.grep(/^\|/).map { it.split("|")[1..-2].map(&:strip) }
    return [] unless headings&.include?("Warm speed")

    lines.reject { it.first == "mean" }.map do |name, warm, cold, memory|
      Row.new(name, warm.to_f, cold.to_f, 1 / memory.to_f)
    end
  end

  def self.text(words, x, y, style = "") = %(<text x="#{x}" y="#{y}" #{style}>#{words.encode(xml: :text)}</text>)
  def self.dot(x, y) = %(<circle cx="#{x}" cy="#{y}" r="4" fill="#1f5fbf"/>)

  def self.axis(panel, bottom)
    losses = %(<path d="M#{panel.left} #{TOP}H#{panel.x(1)}V#{bottom}H#{panel.left}z" fill="#fde8e8"/>)
    ticks = panel.ticks.map do |ratio|
      line = %(<path d="M#{panel.x(ratio)} #{TOP}V#{bottom}" stroke="#{ratio == 1 ? "#b33" : "#ddd"}"/>)
      label = ratio < 1 ? "1/#{(1 / ratio).round}" : "#{ratio}×"
      line + [TOP - 5, bottom + 13].map { text(label, panel.x(ratio), it, 'text-anchor="middle"') }.join
    end
    title = text(panel.title, panel.left + panel.width / 2, TOP - 22, 'text-anchor="middle" font-weight="bold"')
    [losses, *ticks, title]
  end

  def self.draw(row, y)
    guide = %(<path d="M#{WARM.left} #{y}H#{MEMORY.left + MEMORY.width}" stroke="#0001"/>)
    dots = { WARM => row.warm, COLD => row.cold, MEMORY => row.memory }.map { |panel, ratio| dot(panel.x(ratio), y) }
    [guide, text(row.name, WARM.left - 10, y + 4, 'text-anchor="end"'), *dots].join
  end

  def self.legend = text("Further right is better for Lazuli. In the red, it loses.", WARM.left, 20)

  def self.svg(markdown)
    groups = markdown.split(/^## /).to_h { [it.lines.first.strip, rows_of(it)] }.reject { |_, rows| rows.empty? }
    lines = groups.flat_map { |title, rows| [title, *rows] }.each_with_index.map do |line, at|
      y = TOP + ROW_HEIGHT * (at + 1)
      Row === line ? draw(line, y) : text(line, 8, y + 2, 'font-weight="bold"')
    end
    bottom = TOP + ROW_HEIGHT * (lines.size + 1)
    [%(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 #{WIDTH} #{bottom + 22}" #{FONT}>),
     %(<rect width="100%" height="100%" fill="#fff"/>),
     legend, [WARM, COLD, MEMORY].map { axis(it, bottom) }, lines, "</svg>"]
  end
end

puts Chart.svg(ARGF.read.force_encoding("UTF-8"))
