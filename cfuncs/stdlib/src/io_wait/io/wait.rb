# Its methods are part of IO.
