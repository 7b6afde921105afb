/* What is true of every system that Lazuli runs on: 64-bit Linux. Extensions rely on these without testing for them. */
#ifndef RUBY_CONFIG_H
#define RUBY_CONFIG_H 1

#define LAZULI 1
#ifdef __x86_64__
#define RUBY_PLATFORM "x86_64-linux"
#else
#define RUBY_PLATFORM "aarch64-linux"
#endif
#define STDC_HEADERS 1
#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif

#define SIZEOF_SHORT 2
#define SIZEOF_INT 4
#define SIZEOF_LONG 8
#define SIZEOF_LONG_LONG 8
#define SIZEOF_VOIDP 8
#define SIZEOF_FLOAT 4
#define SIZEOF_DOUBLE 8
#define SIZEOF_SIZE_T 8
#define SIZEOF_SSIZE_T 8
#define SIZEOF_PTRDIFF_T 8
#define SIZEOF_TIME_T 8
#define SIZEOF_OFF_T 8
#define SIZEOF_DEV_T 8
#define SIZEOF_INTPTR_T 8
#define SIZEOF_UINTPTR_T 8
#define SIZEOF_INT8_T 1
#define SIZEOF_UINT8_T 1
#define SIZEOF_INT16_T 2
#define SIZEOF_UINT16_T 2
#define SIZEOF_INT32_T 4
#define SIZEOF_UINT32_T 4
#define SIZEOF_INT64_T 8
#define SIZEOF_UINT64_T 8
#define SIZEOF_INT128_T 16
#define SIZEOF_UINT128_T 16
#define SIZEOF_VALUE 8

#define HAVE_ALLOCA_H 1
#define HAVE_DIRENT_H 1
#define HAVE_FCNTL_H 1
#define HAVE_FLOAT_H 1
#define HAVE_GRP_H 1
#define HAVE_INTTYPES_H 1
#define HAVE_LANGINFO_H 1
#define HAVE_LIMITS_H 1
#define HAVE_LOCALE_H 1
#define HAVE_MALLOC_H 1
#define HAVE_PTHREAD_H 1
#define HAVE_PWD_H 1
#define HAVE_STDALIGN_H 1
#define HAVE_STDBOOL_H 1
#define HAVE_STDINT_H 1
#define HAVE_STDIO_H 1
#define HAVE_STDLIB_H 1
#define HAVE_STRINGS_H 1
#define HAVE_STRING_H 1
#define HAVE_SYS_EPOLL_H 1
#define HAVE_SYS_EVENTFD_H 1
#define HAVE_SYS_FCNTL_H 1
#define HAVE_SYS_FILE_H 1
#define HAVE_SYS_IOCTL_H 1
#define HAVE_SYS_PARAM_H 1
#define HAVE_SYS_RESOURCE_H 1
#define HAVE_SYS_SELECT_H 1
#define HAVE_SYS_SOCKET_H 1
#define HAVE_SYS_STAT_H 1
#define HAVE_SYS_SYSCALL_H 1
#define HAVE_SYS_TIMES_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_SYS_TYPES_H 1
#define HAVE_SYS_UIO_H 1
#define HAVE_SYS_WAIT_H 1
#define HAVE_TIME_H 1
#define HAVE_UNISTD_H 1
#define HAVE_UTIME_H 1
#define HAVE_WCHAR_H 1

#define HAVE_ALLOCA 1
#define HAVE_CLOCK_GETTIME 1
#define HAVE_DLOPEN 1
#define HAVE_DUP2 1
#define HAVE_EVENTFD 1
#define HAVE_FCNTL 1
#define HAVE_FDATASYNC 1
#define HAVE_FLOCK 1
#define HAVE_FORK 1
#define HAVE_GETTIMEOFDAY 1
#define HAVE_GMTIME_R 1
#define HAVE_INT64_T 1
#define HAVE_ISFINITE 1
#define HAVE_LOCALTIME_R 1
#define HAVE_LONG_LONG 1
#define HAVE_MALLOC_USABLE_SIZE 1
#define HAVE_MEMMEM 1
#define HAVE_MEMMOVE 1
#define HAVE_MEMRCHR 1
#define HAVE_MKTIME 1
#define HAVE_MMAP 1
#define HAVE_MREMAP 1
#define HAVE_OFF_T 1
#define HAVE_PIPE 1
#define HAVE_PIPE2 1
#define HAVE_POLL 1
#define HAVE_POSIX_MEMALIGN 1
#define HAVE_PREAD 1
#define HAVE_PROTOTYPES 1
#define HAVE_PWRITE 1
#define HAVE_SIGACTION 1
#define HAVE_STDARG_PROTOTYPES 1
#define HAVE_STRCHR 1
#define HAVE_STRERROR 1
#define HAVE_STRSTR 1
#define HAVE_STRUCT_TIMESPEC 1
#define HAVE_STRUCT_TIMEVAL 1
#define HAVE_STRUCT_TM_TM_GMTOFF 1
#define HAVE_STRUCT_TM_TM_ZONE 1
#define HAVE_SYSCONF 1
#define HAVE_TIMEGM 1
#define HAVE_TM_ZONE 1
#define HAVE_TRUE_LONG_LONG 1
#define HAVE_UINT64_T 1
#define HAVE_VA_ARGS_MACRO 1
#define HAVE_WAITPID 1
#define HAVE_WORKING_FORK 1
#define HAVE_WRITEV 1

#define HAVE_BUILTIN___BUILTIN_BSWAP16 1
#define HAVE_BUILTIN___BUILTIN_BSWAP32 1
#define HAVE_BUILTIN___BUILTIN_BSWAP64 1
#define HAVE_BUILTIN___BUILTIN_CLZ 1
#define HAVE_BUILTIN___BUILTIN_CLZL 1
#define HAVE_BUILTIN___BUILTIN_CLZLL 1
#define HAVE_BUILTIN___BUILTIN_CONSTANT_P 1
#define HAVE_BUILTIN___BUILTIN_CTZ 1
#define HAVE_BUILTIN___BUILTIN_CTZLL 1
#define HAVE_BUILTIN___BUILTIN_EXPECT 1
#define HAVE_GCC_ATOMIC_BUILTINS 1
#define HAVE_NATIVETHREAD 1
#define HAVE_RB_DATA_TYPE_T_FUNCTION 1
#define HAVE_RB_DATA_TYPE_T_PARENT 1
#define HAVE_RB_DEFINE_ALLOC_FUNC 1
#define HAVE_RB_EXT_RACTOR_SAFE 1
#define HAVE_RB_FD_INIT 1
#define HAVE_RB_IO_T 1
#define HAVE_RB_SCAN_ARGS_OPTIONAL_HASH 1
#define HAVE_TYPE_RB_DATA_TYPE_T 1
#define NEGATIVE_TIME_T 1
#define RUBY_VM 1
#define RUBY_INTEGER_UNIFICATION 1
#define USE_FLONUM 1

#define LONG_LONG long long
#define rb_pid_t pid_t
#define rb_uid_t uid_t
#define rb_gid_t gid_t
#define rb_mode_t mode_t
#define rb_off_t off_t

#endif
