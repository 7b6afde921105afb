# rubocop:disable Naming/FileName -- it is named like the file that it follows
# irb asks `RubyVM` whether what was typed is complete. Only its lexer sees this one, so that other gems still find
# `RubyVM` undefined.
return unless defined?(IRB::RubyLex)

module IRB
  class RubyLex
    module RubyVM
      # Checks the syntax, and compiles nothing.
      module InstructionSequence
        def self.compile(code, _file = nil, _path = nil, line = 1)
          errors = Prism.parse(code, line:).errors
          messages = errors.map { |error| "<compiled>:#{error.location.start_line}: #{error.message}" }
          raise SyntaxError, messages.join("\n") unless errors.empty?
        end
      end
    end
    private_constant :RubyVM
  end
end
# rubocop:enable Naming/FileName
