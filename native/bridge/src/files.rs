//! `FileNatives`.

crate::natives! {}
