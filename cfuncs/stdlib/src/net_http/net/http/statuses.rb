module Net
  # A class for each status, below one for each hundred.
  class HTTPResponse
    define = lambda do |name, parent, has_body, error = parent::EXCEPTION_TYPE|
      kind = Net.const_set(:"HTTP#{name}", Class.new(parent))
      kind.const_set(:HAS_BODY, has_body)
      kind.const_set(:EXCEPTION_TYPE, error)
      kind
    end
    define.call(:UnknownResponse, self, true, HTTPError)

    CODE_CLASS_TO_OBJ = {
      Information: HTTPError, Success: HTTPError, Redirection: HTTPRetriableError, ClientError: HTTPClientException,
      ServerError: HTTPFatalError
    }.each.with_index(1).to_h { |(name, error), digit| [digit.to_s, define.call(name, self, digit > 1, error)] }.freeze

    # Each list is of consecutive codes.
    names = {
      100 => %w[Continue SwitchProtocol Processing EarlyHints],
      200 => %w[OK Created Accepted NonAuthoritativeInformation NoContent ResetContent PartialContent MultiStatus
                AlreadyReported],
      226 => %w[IMUsed],
      300 => %w[MultipleChoices MovedPermanently Found SeeOther NotModified UseProxy],
      307 => %w[TemporaryRedirect PermanentRedirect],
      400 => %w[BadRequest Unauthorized PaymentRequired Forbidden NotFound MethodNotAllowed NotAcceptable
                ProxyAuthenticationRequired RequestTimeout Conflict Gone LengthRequired PreconditionFailed
                PayloadTooLarge URITooLong UnsupportedMediaType RangeNotSatisfiable ExpectationFailed],
      421 => %w[MisdirectedRequest UnprocessableEntity Locked FailedDependency],
      426 => %w[UpgradeRequired],
      428 => %w[PreconditionRequired TooManyRequests],
      431 => %w[RequestHeaderFieldsTooLarge],
      451 => %w[UnavailableForLegalReasons],
      500 => %w[InternalServerError NotImplemented BadGateway ServiceUnavailable GatewayTimeout VersionNotSupported
                VariantAlsoNegotiates InsufficientStorage LoopDetected],
      510 => %w[NotExtended NetworkAuthenticationRequired]
    }
    CODE_TO_OBJ = names.flat_map do |first, list|
      list.each.with_index(first).map do |name, code|
        has_body = code >= 200 && ![204, 205, 304, 305].include?(code)
        [code.to_s, define.call(name, CODE_CLASS_TO_OBJ[code.to_s[0]], has_body)]
      end
    end.to_h.freeze
  end

  # Older names.
  HTTPMultipleChoice = HTTPMultipleChoices
  HTTPMovedTemporarily = HTTPFound
  HTTPRequestTimeOut = HTTPRequestTimeout
  HTTPRequestEntityTooLarge = HTTPPayloadTooLarge
  HTTPRequestURITooLong = HTTPRequestURITooLarge = HTTPURITooLong
  HTTPRequestedRangeNotSatisfiable = HTTPRangeNotSatisfiable
  HTTPGatewayTimeOut = HTTPGatewayTimeout
end
