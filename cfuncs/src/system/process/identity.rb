# The user and the groups that this process runs as.
module Process
  module_function

  def uid = __sys_getuid
  def euid = __sys_geteuid
  def gid = __sys_getgid
  def egid = __sys_getegid
  def maxgroups = 65_536

  def uid=(id)
    __sys_setreuid(id, -1)
  end

  def euid=(id)
    __sys_seteuid(id)
  end

  def gid=(id)
    __sys_setregid(id, -1)
  end

  def egid=(id)
    __sys_setegid(id)
  end

  module UID
    module_function def rid = __sys_getuid
    module_function def eid = __sys_geteuid
  end

  module GID
    module_function def rid = __sys_getgid
    module_function def eid = __sys_getegid
  end

  module Sys
    module_function

    def getuid = __sys_getuid
    def geteuid = __sys_geteuid
    def getgid = __sys_getgid
    def getegid = __sys_getegid
    def setuid(id) = __sys_setuid(id) && nil
    def seteuid(id) = __sys_seteuid(id) && nil
    def setgid(id) = __sys_setgid(id) && nil
    def setegid(id) = __sys_setegid(id) && nil
  end
end
