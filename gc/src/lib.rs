//! The heap and parallel collector of Lazuli.
