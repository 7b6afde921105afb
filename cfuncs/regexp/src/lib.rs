//! Ruby's regular expressions on PCRE2.
