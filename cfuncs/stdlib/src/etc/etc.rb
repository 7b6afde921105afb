# builtin: true

# The system's users, groups and settings.
module Etc
  VERSION = "1.4.6"

  Passwd = Struct.new(:name, :passwd, :uid, :gid, :gecos, :dir, :shell)
  Group = Struct.new(:name, :passwd, :gid, :mem)

  # A place in the list of users or groups.
  class Cursor
    def initialize(file, kind, &parse)
      @file, @kind, @parse = file, kind, parse
    end

    def rewind = @lines = nil
    def next = (@lines ||= File.readlines(@file, chomp: true).grep(/\A[^#+-].*:/)).shift&.then { @parse.(*it.split(":", -1)) }

    def each
      raise "parallel #{@kind} iteration" if @is_busy
      begin
        @is_busy, @lines = true, nil
        while (entry = self.next)
          yield entry
        end
      ensure
        @is_busy = @lines = nil
      end
    end
  end

  USERS = Cursor.new("/etc/passwd", "passwd") { |name, word, uid, gid, *rest| Passwd.new(name, word, uid.to_i, gid.to_i, *rest.first(3)) }
  GROUPS = Cursor.new("/etc/group", "group") { |name, word, gid, members| Group.new(name, word, gid.to_i, members.to_s.split(",")) }
  private_constant :Cursor, :USERS, :GROUPS

  { Passwd => USERS, Group => GROUPS }.each do |record, cursor|
    record.extend(Enumerable).define_singleton_method(:each) { |&block| block ? cursor.each(&block) || self : to_enum }
  end

  class << self
    def getlogin = ENV["USER"]
    def getpwnam(name) = record(Passwd, __user_entry(__as_string(name)), "user", name)
    def getpwuid(id = Process.uid) = record(Passwd, __user_entry(__as_long(id)), "user", id)
    def getgrnam(name) = record(Group, __group_entry(__as_string(name)), "group", name)
    def getgrgid(id = Process.gid) = record(Group, __group_entry(__as_long(id)), "group", id)
    def passwd(&block) = block ? USERS.each(&block) : USERS.next
    def group(&block) = block ? GROUPS.each(&block) : GROUPS.next
    def getpwent = USERS.next
    def getgrent = GROUPS.next
    def setpwent = USERS.rewind
    def setgrent = GROUPS.rewind
    alias endpwent setpwent
    alias endgrent setgrent
    def nprocessors = __processor_count
    def uname = %i[sysname nodename release version machine].zip(__system_names).to_h
    def sysconf(name) = __system_limit(name)
    def confstr(name) = __system_text(name)
    def sysconfdir = "/etc"
    def systmpdir = "/tmp"

    private def record(type, fields, kind, key) = fields ? type.new(*fields) : raise(ArgumentError, "can't find #{kind} for #{key}")
  end
end

class IO
  def pathconf(name) = __file_limit(__fileno, name)
end
