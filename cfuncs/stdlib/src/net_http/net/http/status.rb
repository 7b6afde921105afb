# The reason phrase of each status.

require_relative "../http"

# Most phrases are the words in the name of the response's class.
phrases = Net::HTTPResponse::CODE_TO_OBJ.to_h do |code, kind|
  [code.to_i, kind.name.delete_prefix("Net::HTTP").gsub(/(?<=.)(?=[A-Z][a-z])/, " ")]
end
others = {
  101 => "Switching Protocols", 203 => "Non-Authoritative Information", 207 => "Multi-Status",
  413 => "Content Too Large", 422 => "Unprocessable Content", 425 => "Too Early", 505 => "HTTP Version Not Supported",
  510 => "Not Extended (OBSOLETED)"
}
Net::HTTP::STATUS_CODES = phrases.merge(others).sort.to_h
