# A file that only a local still holds stays open, and locked, until its method returns, also once that is hot.
require "tmpdir"

Holder = Struct.new(:name, :file)

def acquire(path) = File.open(path, File::RDWR | File::CREAT).tap { _1.flock(File::LOCK_EX) }

def locked?(path, round)
  GC.start(full_mark: false) if round % 50 == 49
  File.open(path) { |other| !other.flock(File::LOCK_EX | File::LOCK_NB) }
end

def churn(path) = [path.center(200), path.reverse, path.upcase].join(" ").size

def straight(path, round)
  _lock = acquire(path)
  churn(path)
  locked?(path, round)
end

def on_one_branch(path, round)
  _lock = acquire(path) if round >= 0
  churn(path)
  locked?(path, round)
end

def inside_an_object(path, round)
  _holder = Holder.new("lock", [acquire(path)])
  churn(path)
  locked?(path, round)
end

def from_a_loop(path, round)
  tries = 0
  while tries < 1
    _lock = acquire(path)
    tries += 1
  end
  churn(path)
  locked?(path, round)
end

def as_a_parameter(_lock, path, round)
  churn(path)
  locked?(path, round)
end

def past_an_exit(path, round)
  _lock = acquire(path)
  churn(path)
  round == 299 ? locked?(path.dup, round) : true
end

def given(path, round) = as_a_parameter(acquire(path), path, round)

Dir.mktmpdir do |folder|
  %i[straight on_one_branch inside_an_object from_a_loop given past_an_exit].each do |name|
    lost = 300.times.count { |round| !send(name, File.join(folder, "#{name}#{round}"), round) }
    puts "#{name}: #{lost} lost their lock"
    GC.start
  end
end
