# The numbers that `IO#fcntl` takes.
module Fcntl
  F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL = 0, 1, 2, 3, 4
  FD_CLOEXEC = 1
  O_ACCMODE = 3
  %w[RDONLY WRONLY RDWR APPEND CREAT EXCL NOCTTY NONBLOCK TRUNC].each { const_set("O_#{it}", File.const_get(it)) }
  O_NDELAY = O_NONBLOCK
end
