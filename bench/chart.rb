# Draws the tables of docs/performance.md, so that the chart has no figures of its own.
#
#   vm bench/chart.rb < docs/performance.md > docs/performance.svg

module Chart
  Row = Data.define(:name, :over_peers, :first_run, :memory)

  PEERS = { "CRuby" => "#9aa3ad", "ZJIT" => "#e69f00", "YJIT" => "#1f5fbf" }.freeze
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
  WARM = Panel.new("Warm speed over each peer", 175, 385, [0.0625, 0.25, 1, 4, 16, 64])
  FIRST_RUN = Panel.new("First run over YJIT's", 590, 155, [0.25, 1, 4, 16])
  MEMORY = Panel.new("YJIT's memory over ours", 775, 100, [0.25, 1, 4])

  # A cell such as "9 (43)" has our cost, and then YJIT's.
  def self.advantage(cell) = cell.to_s.delete(",").match(/([\d.]+) \(([\d.]+)\)/)&.then { it[2].to_f / it[1].to_f }

  def self.rows_of(section)
    headings, _, *lines = section.lines.grep(/^\|/).map { it.split("|")[1..-2].map(&:strip) }
    return [] unless headings&.include?("Over ZJIT")

    lines.map { headings.zip(it).to_h }.reject { it["Benchmark"] == "mean" }.map do |cells|
      Row.new(cells["Benchmark"].delete("`"), PEERS.to_h { |peer, _| [peer, cells["Over #{peer}"].delete(",").to_f] },
              advantage(cells["First run ms (YJIT's)"]), advantage(cells["Peak MiB (YJIT's)"]))
    end
  end

  def self.text(words, x, y, style = "") = %(<text x="#{x}" y="#{y}" #{style}>#{words.encode(xml: :text)}</text>)
  def self.dot(x, y, peer) = %(<circle cx="#{x}" cy="#{y}" r="#{peer == "YJIT" ? 4 : 3}" fill="#{PEERS[peer]}"/>)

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
    costs = { FIRST_RUN => row.first_run, MEMORY => row.memory }.compact
                                                                .map { |panel, ratio| dot(panel.x(ratio), y, "YJIT") }
    warm = row.over_peers.map { |peer, ratio| dot(WARM.x(ratio), y, peer) }
    [guide, text(row.name, WARM.left - 10, y + 4, 'text-anchor="end"'), *warm, *costs].join
  end

  def self.legend
    peers = PEERS.keys.zip(WARM.left.step(by: 70)).map { |peer, x| dot(x, 16, peer) + text(peer, x + 8, 20) }
    [*peers, text("Further right is better for Lazuli. In the red, it loses. Outliers are at the edge.", 400, 20)]
  end

  def self.svg(markdown)
    groups = markdown.split(/^## /).to_h { [it.lines.first.strip, rows_of(it)] }.reject { |_, rows| rows.empty? }
    lines = groups.flat_map { |title, rows| [title, *rows] }.each_with_index.map do |line, at|
      y = TOP + ROW_HEIGHT * (at + 1)
      Row === line ? draw(line, y) : text(line, 8, y + 2, 'font-weight="bold"')
    end
    bottom = TOP + ROW_HEIGHT * (lines.size + 1)
    [%(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 #{WIDTH} #{bottom + 22}" #{FONT}>),
     %(<rect width="100%" height="100%" fill="#fff"/>),
     legend, [WARM, FIRST_RUN, MEMORY].map { axis(it, bottom) }, lines, "</svg>"]
  end
end

puts Chart.svg($stdin.read.force_encoding("UTF-8"))
