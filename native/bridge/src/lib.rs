//! The shared library: JNI entry points, handles, logging and the C API.
