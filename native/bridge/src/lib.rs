//! The shared library: JNI entry points, handles, logging and the C API.
//!
//! Each Java class in `dev.tenon.internal.jni` has one file here, which declares its methods with
//! [`natives!`]. They are bound by `RegisterNatives`, name only JDK types and keep no global
//! reference, so relocated classes work and class loaders can share one mapped library.

mod binding;
mod c_api;
mod call;
mod convert;
mod explain;
mod failure;
mod faults;
mod gpu;
mod logging;
mod on_load;
mod resolve;
mod runtime;

pub(crate) use binding::natives;

/// The native methods of the class with this simple name.
fn methods_of(class: &str) -> Option<Vec<binding::Method>> {
    Some(match class {
        "Natives" => runtime::methods(),
        "ExplainNatives" => explain::methods(),
        "ResolveNatives" => resolve::methods(),
        "GpuNatives" => gpu::methods(),
        "FaultNatives" => faults::methods(),
        _ => return None,
    })
}
