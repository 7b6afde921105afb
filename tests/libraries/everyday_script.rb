# An everyday script, on nothing but what is built in: it parses options, gets a page over HTTPS, logs, writes CSV and
# copies files.
ENV["PATH"] = ""
%w[benchmark csv fileutils find ipaddr logger net/http open3 optparse prettyprint shellwords tempfile tsort uri
   weakref].each { |name| require name }
require_relative "certificates"
require_relative "loopback"

ROOT = Certificates.authority("root")

def serve(identity)
  context = OpenSSL::SSL::SSLContext.new.add_certificate(identity.certificate, identity.key)
  Loopback.new(context) { |request, socket| socket.write(Loopback.reply("page for #{request.path}, caf\u00e9")) }
end

def fetch(uri, **settings)
  Net::HTTP.start(uri.hostname, uri.port, nil, use_ssl: true, **settings) do |http|
    [http.get("/first"), http.get(uri)].last.body.force_encoding("UTF-8")
  end
end

def main(words)
  options = {}
  OptionParser.new do |parser|
    parser.on("--url URL")
    parser.on("--authority FILE")
    parser.on("-o", "--output FOLDER")
  end.parse!(words, into: options)
  logger = Logger.new($stdout, formatter: ->(severity, _, _, message) { "#{severity}: #{message}\n" })
  page = fetch(URI(options[:url]), ca_file: options[:authority])
  logger.info("got #{page.size} characters")
  CSV.open("report.csv", "w", headers: %w[size text], write_headers: true) { |csv| csv << [page.size, page] }
  FileUtils.mkdir_p(options[:output])
  FileUtils.cp("report.csv", options[:output])
end

good = serve(Certificates.server(ROOT, "IP:127.0.0.1"))
Dir.mktmpdir do |folder|
  FileUtils.cd(folder) do
    File.write("root.pem", ROOT.certificate.to_pem)
    main(Shellwords.split("--url https://127.0.0.1:#{good.port}/news --authority root.pem -o 'out put'"))
    puts File.read("out put/report.csv")
  end
end
puts "connections: #{good.requests.map(&:connection).uniq.size}"

{
  "an unknown authority" => Certificates.server(Certificates.authority("other"), "IP:127.0.0.1"),
  "another address" => Certificates.server(ROOT, "IP:127.0.0.2"),
  "another name" => Certificates.server(ROOT, "DNS:shop.test"),
  "an expired certificate" => Certificates.server(ROOT, "IP:127.0.0.1", valid: (Time.now - 120)..(Time.now - 60))
}.each do |fault, identity|
  server = serve(identity)
  puts fetch(URI("https://127.0.0.1:#{server.port}/"), cert_store: Certificates.store(ROOT))
rescue OpenSSL::SSL::SSLError
  puts "refused, after #{server.requests.size} requests: #{fault}"
end

# By default, only the system's authorities are trusted.
uri = URI("https://127.0.0.1:#{good.port}/")
begin
  puts Net::HTTP.get(uri)
rescue OpenSSL::SSL::SSLError
  puts "refused by default"
end
puts fetch(uri, verify_mode: OpenSSL::SSL::VERIFY_NONE)

named = serve(Certificates.server(ROOT, "DNS:shop.test"))
%w[shop.test other.test].each do |host|
  puts fetch(URI("https://#{host}:#{named.port}/"), ipaddr: "127.0.0.1", cert_store: Certificates.store(ROOT))
rescue OpenSSL::SSL::SSLError
  puts "refused: #{host}"
end
