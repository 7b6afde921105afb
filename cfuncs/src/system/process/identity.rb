# The user and the groups that this process runs as.
module Process
  primitive def self.user_id(id) = String === id ? __id_named(id, false) : __as_int(id)
  primitive def self.group_id(id) = String === id ? __id_named(id, true) : __as_int(id)
  primitive def self.most_groups = @__most_groups || 65_536
  primitive def self.set_most_groups(count) = @__most_groups = count

  # `kind` is UID or GID. It makes the real or else the saved ID the effective one, for good or for the block.
  primitive def self.switch_id(kind)
    real, effective = kind.rid, kind.eid
    other = real == effective ? kind.__saved : real
    raise Errno::EPERM if other == effective
    kind.__set(-1, other, -1)
    return effective unless defined?(yield)
    begin
      yield
    ensure
      kind.__set(-1, effective, -1)
    end
  end

  module_function

  def uid = __sys_getuid
  def euid = __sys_geteuid
  def gid = __sys_getgid
  def egid = __sys_getegid
  def maxgroups = Process.__most_groups
  def setpriority(kind, id, priority) = __sys_setpriority(kind, id, priority)
  def initgroups(user, group) = __sys_initgroups(__as_string(user), Process.__group_id(group)) && Process.__groups

  def uid=(id)
    UID.__set(id, -1, -1)
  end

  def euid=(id)
    UID.__set(-1, id, -1)
  end

  def gid=(id)
    GID.__set(id, -1, -1)
  end

  def egid=(id)
    GID.__set(-1, id, -1)
  end

  def maxgroups=(count)
    raise ArgumentError, "maxgroups #{count} should be positive" if (count = __as_int(count)) <= 0
    Process.__set_most_groups([count, 65_536].min)
  end

  def groups=(ids)
    raise TypeError, "wrong argument type #{ids.class} (expected Array)" unless Array === ids
    raise ArgumentError, "too many groups, #{Process.__most_groups} max" if ids.size > Process.__most_groups
    Process.__set_groups(*ids.map { Process.__group_id(it) })
  end

  module UID
    primitive def self.set(*ids) = __sys_setresuid(*ids.map { Process.__user_id(it) })
    primitive def self.saved = Process.__saved_id(false)
    def self.eid=(id)
      __grant_privilege(id)
    end

    module_function

    def rid = __sys_getuid
    def eid = __sys_geteuid
    def from_name(name) = Process.__user_id(name)
    def change_privilege(id) = UID.__set(id, id, id) && id
    def grant_privilege(id) = UID.__set(-1, id, Process.__user_id(id) == __rid ? -1 : id) && id
    def re_exchange = __rid.then { |real| UID.__set(__eid, real, real) && real }
    def re_exchangeable? = true
    def sid_available? = true
    def switch(&) = Process.__switch_id(UID, &)
  end

  module GID
    primitive def self.set(*ids) = __sys_setresgid(*ids.map { Process.__group_id(it) })
    primitive def self.saved = Process.__saved_id(true)
    def self.eid=(id)
      __grant_privilege(id)
    end

    module_function

    def rid = __sys_getgid
    def eid = __sys_getegid
    def from_name(name) = Process.__group_id(name)
    def change_privilege(id) = GID.__set(id, id, id) && id
    def grant_privilege(id) = GID.__set(-1, id, Process.__group_id(id) == __rid ? -1 : id) && id
    def re_exchange = __rid.then { |real| GID.__set(__eid, real, real) && real }
    def re_exchangeable? = true
    def sid_available? = true
    def switch(&) = Process.__switch_id(GID, &)
  end

  module Sys
    module_function

    def getuid = __sys_getuid
    def geteuid = __sys_geteuid
    def getgid = __sys_getgid
    def getegid = __sys_getegid
    def setuid(id) = __sys_setuid(Process.__user_id(id)) && nil
    def seteuid(id) = __sys_seteuid(Process.__user_id(id)) && nil
    def setgid(id) = __sys_setgid(Process.__group_id(id)) && nil
    def setegid(id) = __sys_setegid(Process.__group_id(id)) && nil
    def setreuid(real, effective) = __sys_setreuid(Process.__user_id(real), Process.__user_id(effective)) && nil
    def setregid(real, effective) = __sys_setregid(Process.__group_id(real), Process.__group_id(effective)) && nil
    def setresuid(real, effective, saved) = UID.__set(real, effective, saved) && nil
    def setresgid(real, effective, saved) = GID.__set(real, effective, saved) && nil
  end
end
