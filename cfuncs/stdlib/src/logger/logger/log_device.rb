require "monitor"
require_relative "period"

class Logger
  # Where a Logger writes. It rotates a file by size or by date, in step with other processes that share the file.
  # A failure is reported on standard error, so that logging never stops the program.
  class LogDevice
    include Period
    include MonitorMixin

    attr_reader :dev, :filename

    def initialize(target = nil, reraise_write_errors: [], skip_header: false, **options)
      super()
      @fatal_errors = reraise_write_errors
      @has_header = !skip_header
      @shift_age = 7
      @shift_size = 1_048_576
      @shift_period_suffix = "%Y%m%d"
      attach(target, **options)
    end

    def write(message)
      tolerating("writing") do
        synchronize do
          tolerating("shifting") { rotate if due? } if @filename
          @dev.write(message)
        end
      end
    end

    def close
      synchronize { @dev.close }
    rescue ThreadError
      # A signal handler may take no lock.
      @dev.close
    rescue StandardError
      nil
    end

    def reopen(target = nil, **options)
      target ||= @filename
      synchronize do
        next unless target

        @dev.close if @filename
        attach(target, **options)
      end
      self
    end

    private

    def attach(target, shift_age: nil, shift_size: nil, shift_period_suffix: nil, binmode: nil)
      @shift_age = shift_age || @shift_age
      @shift_size = shift_size || @shift_size
      @shift_period_suffix = shift_period_suffix || @shift_period_suffix
      @is_binary = binmode unless binmode.nil?
      if target.respond_to?(:write) && target.respond_to?(:close)
        @dev = target
        @filename = file_behind(target)
      else
        @dev = open_file(target)
        @filename = target
      end
      @deadline = @filename && !(Integer === @shift_age) && next_rotate_time(@dev.stat.mtime, @shift_age)
    end

    def file_behind(stream)
      path = stream.path if stream.respond_to?(:path)
      path if path && File.exist?(path)
    rescue IOError
      nil
    end

    def open_file(path)
      file = File.new(path, File::WRONLY | File::APPEND | File::CREAT | File::EXCL, binmode: @is_binary)
      file.write("# Logfile created on #{Time.now} by logger.rb/v#{VERSION}\n") if @has_header
      file
    rescue Errno::EEXIST
      file = File.new(path, "a", binmode: @is_binary)
    ensure
      file&.sync = true
    end

    def tolerating(activity)
      yield
    rescue *@fatal_errors
      raise
    rescue StandardError => error
      warn "log #{activity} failed. #{error}"
    end

    def due? = @deadline ? Time.now >= @deadline : @shift_age > 0 && @dev.stat.size > @shift_size

    # Whoever gets the lock first moves the file. The others find that it has been moved, and only open the new one.
    def rotate
      old = @dev
      old.flock(File::LOCK_EX)
      now = Time.now
      if File.identical?(@filename, old)
        @deadline ? archive_by_date(now) : archive_by_number
      end
      @deadline &&= next_rotate_time(now, @shift_age)
      @dev = open_file(@filename)
      copy_permissions(old.stat)
    ensure
      @dev.equal?(old) ? old.flock(File::LOCK_UN) : old.close
    end

    def copy_permissions(stat)
      @dev.chmod(stat.mode)
      @dev.chown(stat.uid, stat.gid)
    rescue Errno::EPERM
      nil
    end

    def archive_by_number
      (@shift_age - 2).downto(1) do |number|
        File.rename("#{@filename}.#{number - 1}", "#{@filename}.#{number}") if File.exist?("#{@filename}.#{number - 1}")
      end
      File.rename(@filename, "#{@filename}.0")
    end

    def archive_by_date(now)
      dated = "#{@filename}.#{previous_period_end(now, @shift_age).strftime(@shift_period_suffix)}"
      names = (0..).lazy.map { |number| number == 0 ? dated : "#{dated}.#{number}" }
      File.rename(@filename, names.find { |name| !File.exist?(name) })
    end
  end
end
