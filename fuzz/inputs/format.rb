TEMPLATES = [
  "%d %+5i %-#8x|% o %#b %.10B %u", "%08.3f %e %#G %a %.0A %g", "%s %10.2s %p %c %%", '%2$s %1$*3$d %4$.*2$f',
  "%*d %-*.*f", "é%5cあ%s\n", "%#.20x %+020.3e"
].freeze

SEEDS = TEMPLATES.product([0, 5, 43, 82, 121]).map { |template, options| seed(template, "0x1f", options) } +
        [seed("%<a>5.1f %{name} %-8<é>s %3{b}", "é", 128), seed("%c%s".encode("EUC-JP"), "あ".b, 5)]

WORDS = %w[
  % %% %d %x %o %b %f %e %g %a %s %p %c * .* 1$ *2$ <a> {name} # + - 0 . .0 .17 .1100 999 2147483647 2147483648 é
].freeze
