module FileUtils
  # Modes and owners, as `chmod` and `chown` take them.
  module Permissions
    CLASSES = { "u" => 0o4700, "g" => 0o2070, "o" => 0o1007, "a" => 0o7777 }.freeze
    RIGHTS = { "r" => 0o444, "w" => 0o222, "x" => 0o111, "s" => 0o6000, "t" => 0o1000 }.freeze
    SHIFTS = { "u" => 6, "g" => 3, "o" => 0 }.freeze

    module_function

    def describe(mode) = String === mode ? mode : mode.to_s(8)

    # A mode such as "u+x,go=r" starts from the one that the file has.
    def mode_for(mode, path)
      return mode unless String === mode

      stat = File.stat(path)
      mode.split(",").inject(stat.mode & 0o7777) do |bits, clause|
        who, *changes = clause.split(/([-+=])/, -1)
        raise ArgumentError, "invalid file mode: #{mode}" if changes.empty?

        changes.each_slice(2).inject(bits) { |before, change| apply(before, mask_of(who), *change, stat) }
      end
    end

    def mask_of(who)
      (who.empty? ? "a" : who).each_char.inject(0) do |mask, letter|
        mask | CLASSES.fetch(letter) { raise ArgumentError, "invalid 'who' symbol in file mode: #{letter}" }
      end
    end

    def apply(bits, mask, operator, letters, stat)
      named = mask & letters.each_char.inject(0) { |all, letter| all | rights_of(letter, bits, stat) }
      return bits & ~named if operator == "-"

      (operator == "=" ? bits & ~mask : bits) | named
    end

    def rights_of(letter, bits, stat)
      return (bits >> SHIFTS[letter] & 7) * 0o111 if SHIFTS.key?(letter)
      return stat.directory? ? 0o111 : 0 if letter == "X"

      RIGHTS.fetch(letter) { raise ArgumentError, "invalid 'perm' symbol in file mode: #{letter}" }
    end

    # A link has no mode of its own.
    def change_mode(mode, path)
      File.chmod(mode_for(mode, path), path) unless File.symlink?(path)
    end

    # The numbers of a user and a group, each given by number or name.
    def owner(user, group)
      require "etc"
      [number_of(user) { |name| Etc.getpwnam(name).uid }, number_of(group) { |name| Etc.getgrnam(name).gid }]
    end

    def number_of(name)
      return name if name.nil? || Integer === name

      name.match?(/\A\d+\z/) ? name.to_i : yield(name)
    end
  end
  private_constant :Permissions
end
