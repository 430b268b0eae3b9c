//! `GpuNatives`.

crate::natives! {}
