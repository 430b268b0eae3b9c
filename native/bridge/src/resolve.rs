//! `ResolveNatives`.

crate::natives! {}
