//! What `JNI_OnLoad` binds. These two never change, so that Java can ask any build who it is.

use crate::convert::Object;
use crate::failure::{Failure, Result};
use crate::java::with_java;
use crate::{
    binding, data, explain, faults, files, gpu, natives, refusals, resolve, runtime, tensors,
};

natives! {
    "buildId" = build_id() -> String;
    "bind" = bind(class: Object, name: String) -> ();
}

fn build_id() -> Result<String> {
    Ok(option_env!("TENON_BUILD_ID").unwrap_or("built without Gradle").to_owned())
}

fn bind(class: Object, name: String) -> Result<()> {
    let methods = methods_of(&name)
        .ok_or_else(|| Failure::Internal(format!("no native methods for {name}")))?;
    let class = class.with(|_, class| Ok(class.as_raw()))?;
    with_java(|env, _| {
        // SAFETY: `Natives.bind` is private, and its one caller passes a `Class`.
        let class = unsafe { jni::objects::JClass::from_raw(env, class) };
        binding::bind(env, &class, &methods)
    })
}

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
        "FusedNatives" => crate::fusion::methods(),
        "GradNatives" => crate::gradients::methods(),
        "MutableNatives" => crate::mutables::methods(),
        "TokenizerNatives" => crate::tokenizers::methods(),
        "FaultNatives" => faults::methods(),
        "RefusalNatives" => refusals::methods(),
        _ => return None,
    })
}
