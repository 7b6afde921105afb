//! Ruby's encodings and text algorithms, on plain bytes.
