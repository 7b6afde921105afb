# IO#reopen gives the IO the other one's class, so its singleton methods are gone.
_reader, writer = IO.pipe
def writer.marker = 1
_other_reader, other_writer = IO.pipe
writer.reopen(other_writer)
p writer.respond_to?(:marker)
