//! Frees the tensors of a class loader that has been collected, which no Java code is left to do.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jni::Env;
use jni::objects::JClass;
use jni::refs::Weak;

use crate::call::with_java;
use crate::failure::Result;
use crate::handles;

/// The tensors of one class loader. Some may have been freed since, which makes their ids harmless.
struct Bequest {
    class: Weak<JClass<'static>>,
    ids: Vec<i64>,
}

static BEQUESTS: Mutex<Vec<Bequest>> = Mutex::new(Vec::new());

fn bequests() -> MutexGuard<'static, Vec<Bequest>> {
    BEQUESTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes all the tensors of the calling class loader, in place of those it named before.
pub fn bequeath(ids: Vec<i64>) -> Result<()> {
    with_java(|env, class| {
        let latest = Bequest { class: env.new_weak_ref(class)?, ids };
        let mut bequests = bequests();
        bequests.retain(|earlier| !env.is_same_object(&earlier.class, class).unwrap_or(false));
        bequests.push(latest);
        Ok(())
    })
}

/// Frees the tensors of each class loader that is gone.
pub fn free(env: &Env) {
    let is_due = |bequest: &mut Bequest| bequest.class.is_garbage_collected(env).unwrap_or(false);
    let due: Vec<_> = bequests().extract_if(.., is_due).collect();
    due.into_iter().flat_map(|bequest| bequest.ids).for_each(handles::remove);
}
