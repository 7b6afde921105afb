# `ERB::Escape.html_escape` is native.
