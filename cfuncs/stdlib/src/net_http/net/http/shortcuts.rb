module Net
  # A method for each kind of request, on a connection or with none.
  class HTTP
    class << self
      def get(...) = get_response(...).body
      def post(uri, data, fields = nil) = visit(uri) { |http| http.post(uri, data, fields) }
      def put(uri, data, fields = nil) = visit(uri) { |http| http.put(uri, data, fields) }

      # Takes a URI and header fields, or a host, a path and a port.
      def get_response(place, detail = nil, port = nil, &)
        return new(place, port).start { |http| http.request_get(detail, &) } if detail && !(Hash === detail)

        visit(place) { |http| http.request_get(place, detail, &) }
      end

      def get_print(*target)
        get_response(*target) { |response| response.read_body { |piece| $stdout.print piece } }
        nil
      end

      def post_form(uri, fields)
        request = Post.new(uri)
        request.form_data = fields
        request.basic_auth(uri.user, uri.password) if uri.user
        visit(uri) { |http| http.request(request) }
      end

      private

      def visit(uri, &) = start(uri.hostname, uri.port, use_ssl: uri.scheme == "https", &)
    end

    # The block of these three gets the body, piece by piece.
    def get(path, fields = nil, sink = nil, &) = stream(Get.new(path, fields), nil, sink, &)
    def post(path, data, fields = nil, sink = nil, &) = stream(Post.new(path, fields), data, sink, &)
    def patch(path, data, fields = nil, sink = nil, &) = stream(Patch.new(path, fields), data, sink, &)

    def put(path, data, fields = nil) = request(Put.new(path, fields), data)
    def delete(path, fields = { "Depth" => "Infinity" }) = request(Delete.new(path, fields))
    def propfind(path, data = nil, fields = { "Depth" => "0" }) = request(Propfind.new(path, fields), data)

    { head: Head, options: Options, trace: Trace, move: Move, copy: Copy }.each do |name, kind|
      define_method(name) { |path, fields = nil| request(kind.new(path, fields)) }
    end
    { proppatch: Proppatch, lock: Lock, unlock: Unlock, mkcol: Mkcol }.each do |name, kind|
      define_method(name) { |path, data = nil, fields = nil| request(kind.new(path, fields), data) }
    end

    # The block of these gets the response, before its body is read.
    def request_get(path, fields = nil, &) = request(Get.new(path, fields), &)
    def request_head(path, fields = nil, &) = request(Head.new(path, fields), &)
    def request_post(path, data, fields = nil, &) = request(Post.new(path, fields), data, &)
    def request_put(path, data, fields = nil, &) = request(Put.new(path, fields), data, &)

    def send_request(method, path, data = nil, fields = nil)
      request(HTTPGenericRequest.new(method, !data.nil?, method != "HEAD", path, fields), data)
    end

    private

    def stream(request, data, sink, &block) = request(request, data) { |response| response.read_body(sink, &block) }
  end
end
