//! `ExplainNatives`.

crate::natives! {}
