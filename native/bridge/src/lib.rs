//! The shared library: JNI entry points, handles, logging and the C API.
//!
//! Each Java class in `dev.tenon.internal.jni` has one file here, which declares its methods with
//! [`natives!`]. They are bound by `RegisterNatives`, name only JDK types and keep no global
//! reference, so relocated classes work and class loaders can share one mapped library.

mod binding;
mod c_api;
mod call;
mod collector;
mod convert;
mod data;
mod devices;
mod exceptions;
mod explain;
mod failure;
mod faults;
mod files;
mod gpu;
mod handles;
mod logging;
mod on_load;
mod orphans;
mod resolve;
mod runtime;
mod tensors;

pub(crate) use binding::natives;

/// The native methods of the class with this simple name.
fn methods_of(class: &str) -> Option<Vec<binding::Method>> {
    Some(match class {
        "Natives" => runtime::methods(),
        "TensorNatives" => tensors::methods(),
        "DataNatives" => data::methods(),
        "FileNatives" => files::methods(),
        "ExplainNatives" => explain::methods(),
        "ResolveNatives" => resolve::methods(),
        "GpuNatives" => gpu::methods(),
        "FaultNatives" => faults::methods(),
        _ => return None,
    })
}
