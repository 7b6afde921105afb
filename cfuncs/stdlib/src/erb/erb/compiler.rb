class ERB
  # Turns a template into Ruby that has the same line numbers.
  class Compiler
    OPENING = /<%[%=#]?|\z/
    private_constant :OPENING

    attr_reader :percent, :trim_mode
    attr_accessor :put_cmd, :insert_cmd, :pre_cmd, :post_cmd

    def initialize(mode)
      mode = { 0 => nil, 1 => ">", 2 => "<>" }.fetch(mode, mode)
      unless mode.nil? || String === mode && mode.match?(/\A(?:%|-|>|<>){1,2}\z/)
        warn("Invalid ERB trim mode: #{mode.inspect} (trim_mode: nil, 0, 1, 2, or String composed of '%' and/or '-', '>', '<>')", uplevel: caller_locations.index { !it.path.start_with?("<internal:") }.to_i + 1)
      end
      @percent, @trim_mode = mode.to_s.include?("%"), ["-", "<>", ">"].find { mode.to_s.include?(it) }
      @put_cmd = @insert_cmd = "print"
      @pre_cmd, @post_cmd = [], []
    end

    # Gives the source, its encoding, and what the template says about freezing strings.
    def compile(template)
      raise ArgumentError, "#{template.encoding} is not ASCII compatible" if template.encoding.dummy?
      @template, @at, @text, @script = template.b, 0, "".b, "".b
      encoding, frozen = magic_comments(template.encoding)
      @script << "#coding:#{encoding}\n" << (frozen ? "#frozen-string-literal:#{frozen}\n" : "")
      @statements = @pre_cmd.dup
      step while @at < @template.size
      flush_text
      @script << (@statements + @post_cmd).map(&:b).join("; ")
      [@script.force_encoding(encoding), encoding, frozen]
    end

    def add_put_cmd(out, text) = out << "#{@put_cmd} #{text.dump}.freeze#{"\n" * text.count("\n")}"
    def add_insert_cmd(out, code) = out << "#{@insert_cmd}((#{code}).to_s)"

    private

    def magic_comments(encoding)
      comments = @template[@percent ? /\A(?:<%#.*?%>|%#.*\n)+/ : /\A(?:<%#.*?%>)+/] || ""
      named = comments[/coding\s*[=:]\s*([\w-]+)/, 1]
      [named ? Encoding.find(named.sub(/-(?:mac|dos|unix)\z/i, "")) : encoding, comments[/frozen[-_]string[-_]literal\s*:\s*(\w+)/, 1]]
    end

    def line_start?(at) = at == 0 || @template.getbyte(at - 1) == 10

    def take_until(position)
      taken = @template[@at...position]
      @at = position
      taken
    end

    def step
      return percent_line if @percent && line_start?(@at) && @template.getbyte(@at) == 37
      found = @template.match(@percent || by_line? ? /#{OPENING}|\n/o : OPENING, @at)
      @text << (text = take_until(found.begin(0)))
      @at = found.end(0)
      case found[0]
      when "\n" then end_text_line(text)
      when "<%%" then @text << "<%"
      when /./ then tag(found[0], found.begin(0))
      end
    end

    # Then each line of text is a statement of its own, so that a Ruby comment hides no more than its line.
    def by_line? = @trim_mode == "-" ? false : @percent || @trim_mode

    # A `%>` that closes no tag is trimmed after as one that does.
    def end_text_line(text)
      if [">", "<>"].include?(@trim_mode) && text.match?(/(?<!%)%>\r?\z/)
        @text.chomp!("\r")
        return end_line if trims_after_closing?(@at - 2)
      end
      @text << "\n"
      flush_text if by_line? || text.empty?
    end

    def trims_after_closing?(at) = @trim_mode == ">" || @trim_mode == "<>" && line_opens_with_tag?(at)

    def percent_line
      @at += 1
      return @text << take_until(@at + 1) if @template.getbyte(@at) == 37
      flush_text
      @statements << take_until(@template.index("\n", @at)&.succ || @template.size).chomp
      end_line
    end

    def tag(opening, start)
      if @trim_mode == "-" && opening == "<%" && @template[@at] == "-"
        @at += 1
        indent = @text[/[ \t]*\z/].size
        @text.slice!(@text.size - indent, indent) if line_start?(start - indent) || @template[start - indent - 2, 2] == "%>"
      end
      closing = @template.index(/(?<!%)%>|\G%>/, @at) or return @text << take_until(@template.size)
      code = take_until(closing).gsub("%%>", "%>")
      @at += 2
      trims = @trim_mode == "-" ? code.delete_suffix!("-") : trims_after_closing?(closing)
      flush_text
      emit(opening, code)
      newline = (trims || @trim_mode == "<>") && @template[@at, 2][/\A\r?\n/] or return
      @at += newline.size
      trims ? end_line : end_text_line("")
    end

    def line_opens_with_tag?(start) = @template[@template.rindex("\n", start)&.succ || 0, 3].match?(/\A<%(?!%)/)

    def emit(opening, code)
      case opening
      when "<%=" then add_insert_cmd(@statements, code)
      when "<%#" then code.count("\n").times { end_line }
      else
        @statements << code.chomp
        end_line if code.end_with?("\n")
      end
    end

    def flush_text
      add_put_cmd(@statements, @text) unless @text.empty?
      @text = "".b
    end

    def end_line
      @script << @statements.map(&:b).join("; ") << "\n"
      @statements = []
    end
  end
end
