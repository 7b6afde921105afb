class OptionParser
  # Takes the options off a command line. With `into:`, each value is also stored there under the option's name.

  def parse(*words, **options) = parse!(words.flatten(1), **options)
  def permute(*words, **options) = permute!(words.flatten(1), **options)
  def order(*words, **options, &) = order!(words.flatten(1), **options, &)

  def parse!(words = default_argv, **options)
    ENV.key?("POSIXLY_CORRECT") ? order!(words, **options) : permute!(words, **options)
  end

  # Options and other words may be mixed.
  def permute!(words = default_argv, **options)
    others = []
    order!(words, **options) { |word| others << word }
    words.unshift(*others)
  end

  # Stops at the first word that is no option, unless there is a block to take it.
  def order!(words = default_argv, into: nil, exact: require_exact, &other)
    unread = catch(:terminate) do
      while (word = words.shift) && word != "--"
        next read_other(word, &other) unless word.b.match?(/\A-./m)

        switch, value = word.start_with?("--") ? read_long(word, words, exact) : read_short(word, words, exact)
        into[switch.switch_name.to_sym] = value if into
      end
    end
    unread ? words.unshift(unread) : words
  end

  # Declares options from letters such as "ab:" and names such as "size:10;description", and gives their values.
  def getopts(*arguments, symbolize_names: false, **options)
    words = Array === arguments.first ? arguments.shift : default_argv
    letters, *names = arguments
    values = {}
    letters&.scan(/(.)(:)?/) do |letter, colon|
      values[letter] = colon ? nil : false
      define("-#{letter}#{" VAL" if colon}")
    end
    names.each do |text|
      declaration, description = text.split(";", 2)
      name, default = declaration.split(":", 2)
      values[name] = default ? (default unless default.empty?) : false
      define("--#{name}#{"=#{values[name] || "VAL"}" if default}", *description)
    end
    parse!(words, into: given = {}, **options)
    values.merge(given.transform_keys(&:to_s)).transform_keys(&(symbolize_names ? :to_sym : :itself))
  end

  # Reads options from a file, one word a line. Without a name, it tries the usual places for this program's.
  def load(path = nil, **options)
    return usual_option_files.any? { |file| load(file, **options) } unless path

    parse(File.readlines(path, chomp: true), **options)
    true
  rescue Errno::ENOENT, Errno::ENOTDIR
    false
  end

  def environment(name = File.basename($PROGRAM_NAME, ".*"), **options)
    line = ENV[name] || ENV[name.upcase] or return
    require "shellwords"
    parse(Shellwords.split(line), **options)
  end

  # The words that one may be completed to, for a shell.
  def candidate(word)
    name, equals, typed = word.partition("=")
    return [] unless name.start_with?("-")

    if equals.empty?
      offered = all_switches.flat_map { |switch| spellings(switch) }
      return offered.select { |it| it.start_with?(word) }
    end
    choices = find_long(name[2..].to_s, false)&.pattern
    choices.respond_to?(:names) ? Names.abbreviated_by(typed, choices.names) : []
  end

  private

  def spellings(switch)
    longs = switch.long.flat_map { |name| [name.sub("[no-]", ""), name.sub("[no-]", "no-")].uniq }
    switch.short + longs.map { |name| switch.arg&.match?(/\A\[?=/) ? "#{name}=" : name }
  end

  def usual_option_files
    name = File.basename($PROGRAM_NAME, ".*")
    home = ENV.fetch("HOME", "")
    folders = [ENV["XDG_CONFIG_HOME"], "#{home}/.config", *ENV["XDG_CONFIG_DIRS"]&.split(":"),
               "#{home}/config/settings"]
    ["#{home}/.options/#{name}", *folders.grep(/./).map { |folder| "#{folder}/#{name}.options" }]
  end

  def read_other(word)
    catch(:prune) do
      all_switches.each { |switch| switch.deliver(word) if switch.match_nonswitch?(word) }
      block_given? ? yield(word) : terminate(word)
    end
  end

  def read_long(word, words, exact)
    name, equals, attached = word.b[2..].partition("=").map { |part| part.force_encoding(word.encoding) }
    blaming(word, true) { raise NeedlessArgument } if name.empty?
    switch = blaming(word, true) { find_long(name, exact, ignores_case: true) || unknown(word, name) }
    blaming(word, !equals.empty?) { [switch, switch.deliver(switch.take(equals.empty? ? nil : attached, words))] }
  end

  def read_short(word, words, exact)
    letter = word[1]
    attached = word[2..] if word.size > 2
    switch = blaming(word, true) { find_short(letter) || (find_long(letter, false) unless exact) || unknown(word) }
    # A class of letters, such as -[0-9], takes its letter as the argument.
    is_class = layers.any? { |layer| Regexp === layer.short.key(switch) && !layer.short.key?(letter) }
    return [switch, switch.deliver(word[1..])] if is_class && Switch::NoArgument === switch

    attached = word[1..] if is_class
    if Switch::NoArgument === switch && attached && !attached.start_with?("=")
      words.unshift(attached.start_with?("-") ? attached : "-#{attached}")
      attached = nil
    end
    blaming(word, attached) { [switch, switch.deliver(switch.take(attached, words))] }
  end

  def blaming(word, holds_argument)
    yield
  rescue ParseError => error
    raise error.set_option(word, holds_argument)
  end

  def unknown(word, name = nil)
    terminate(word) unless raise_unknown
    raise InvalidOption.new(word, additional: name && ->(_) { additional_message(:long, name) })
  end

  def find_short(letter)
    layers.each do |layer|
      switch = layer.short[letter] || layer.short.find { |name, _| Regexp === name && name.match?(letter) }&.last
      return switch if switch
    end
    nil
  end

  def find_long(typed, exact, **options)
    name = typed.scrub.tr("_", "-")
    switch = layers.lazy.filter_map { |layer| layer.long[name] }.first
    return switch if switch || exact

    layers.each do |layer|
      chosen = Names.choose(name, layer.long, **options) do
        raise AmbiguousOption.new(typed, additional: ->(_) { additional_message(:long, name) })
      end
      return layer.long[chosen] if chosen
    end
    nil
  end
end
