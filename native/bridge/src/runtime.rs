//! `Natives`: the handshake with Java, and the settings.

use jni::{jni_sig, jni_str};
use log::LevelFilter;

use crate::convert::Object;
use crate::failure::{Failure, Result};
use crate::{collector, devices, logging, natives, orphans};

/// What `JNI_OnLoad` binds. These two never change, so that Java can ask any build who it is.
pub mod handshake {
    use crate::call::with_java;
    use crate::failure::{Failure, Result};
    use crate::{binding, methods_of, natives};

    natives! {
        "buildId" = build_id() -> String;
        "bind" = bind(class: crate::convert::Object, name: String) -> ();
    }

    fn build_id() -> Result<String> {
        Ok(option_env!("TENON_BUILD_ID").unwrap_or("built without Gradle").to_owned())
    }

    fn bind(class: crate::convert::Object, name: String) -> Result<()> {
        let methods = methods_of(&name)
            .ok_or_else(|| Failure::Internal(format!("no native methods for {name}")))?;
        let class = class.with(|_, class| Ok(class.as_raw()))?;
        with_java(|env, _| {
            // SAFETY: `Natives.bind` is private, and its one caller passes a `Class`.
            let class = unsafe { jni::objects::JClass::from_raw(env, class) };
            binding::bind(env, &class, &methods)
        })
    }
}

natives! {
    "configure" = configure(log_level: i32, threads: i32, memory_limit: i64) -> ();
    "deliverLog" = deliver_log() -> ();
    "forceCollection" = collector::force() -> ();
    "runPinned" = run(runnable: Object) -> ();
    "bequeath" = orphans::bequeath(ids: Vec<i64>) -> ();
}

fn configure(log_level: i32, threads: i32, memory_limit: i64) -> Result<()> {
    let level = LevelFilter::iter().find(|level| *level as i32 == log_level);
    logging::start(level.ok_or_else(|| Failure::Internal(format!("log level {log_level}")))?);
    // The tests reach the lower SIMD levels this way. It is no setting, and may change.
    if let Ok(level) = std::env::var("TENON_TEST_SIMD")
        && !tenon_cpu::Level::select(&level)
    {
        return Err(Failure::State(format!("TENON_TEST_SIMD: this CPU has no {level}")));
    }
    tenon_tensor::memory::set_collector(collector::collect);
    devices::configure(threads as usize, memory_limit as usize);
    Ok(())
}

/// The wrapper of every call does the work.
fn deliver_log() -> Result<()> {
    Ok(())
}

pub fn run(runnable: Object) -> Result<()> {
    runnable.with(|env, runnable| {
        Ok(env.call_method(runnable, jni_str!("run"), jni_sig!("()V"), &[]).map(drop)?)
    })
}
