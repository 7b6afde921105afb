SEARCHES = {
  '(?<key>\w+)\s*=\s*(?<value>\h{2,4}?)\k<key>?' => "mask = ffe0",
  '\A(?:[^\d\s&&[:alpha:]]|\p{Hiragana}|\P{^L})++\z' => "aあé",
  '(?i)straße|[ǅ-ǆſ]\b' => "STRASSE ǆ",
  '(?<=a|bc)(?<!x)\K.(?=\R)(?!\X\X)' => "bcd\r\n",
  '(?<pair>\((?:[^()]|\g<pair>)*\))' => "x(a(b)c)",
  '(a)?(?(1)b|c)\1\g<-1>' => "abaa",
  '/\*(?~\*/)\*/' => "/* a */ */",
  '\G(?>a*|b){,3}(?x: c # note' + "\n)" => "aabc",
  '(?<a>.)(?:\g<a>|\k<a+0>)\u{61 62}\x41\101\cA\C-b\e$' => "zzabAA\1\2\e",
  '^(a*)*(?#note)(?a-m:\W)(?u)\B' => "aaaaaaaaaaaaaaaaaaaa!\\1\\k<a>\\`"
}.freeze

SEEDS = SEARCHES.flat_map { |source, subject| [0, 65, 128, 196].map { seed(source, subject, it) } } +
        %w[EUC-JP Windows-31J UTF-16LE].map { seed('[あ-ん]+(?<=い)\w\b'.encode(it), "あい表 ".encode(it), 128) } +
        [seed('\xE9[\x80-\xFF]\M-a'.b, "\xE9\x80\xE1".b, 32),
         seed("É+".encode("ISO-8859-1"), "é".encode("ISO-8859-1"), 1)]

WORDS = %w[
  ( ) (?: (?= (?! (?<= (?<! (?> (?~ (?<n> (?'n' (?(1) (?(<n>) (?i) (?-i: (?x) (?m) (?a) (?u) (?# | * + ? *? ++ {2} {0}
  {1,} {,9} {3,2} {1000} {100000} [ ] [^a] && - [:alpha:] [:^word:] \\1 \\k<n> \\k<-1> \\k<n+1> \\g<n> \\g<0> \\g<1>
  \\g<+1> \\A \\z \\Z \\b \\B \\G \\K \\R \\X \\w \\W \\d \\s \\h \\p{L} \\p{^Han} \\p{Age=6.0} \\u{10FFFF} \\u00e9
  \\xFF \\xE3\\x81\\x82 \\377 \\M-\\C-a ß ſ K İ ﬃ é あ 😀 . ^ $
].freeze
