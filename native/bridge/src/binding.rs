//! Turns plain Rust functions into native methods, and binds them to a Java class.

use std::ffi::c_void;

use jni::objects::JClass;
use jni::strings::JNIString;
use jni::{Env, NativeMethod};

use crate::failure::Result;

/// A static native method. Only [`natives!`] makes one, so its signature fits its entry point.
pub struct Method {
    pub name: &'static str,
    pub signature: String,
    pub entry: *mut c_void,
}

/// Declares `methods()`: the static native methods of one Java class.
///
/// `"javaName" = function(a: A) -> R;` exposes `fn function(a: A) -> Result<R>`, whose argument
/// and result types are those of [`crate::convert`]. The JNI signature follows from them.
macro_rules! natives {
    ($($java:literal = $($function:ident)::+($($arg:ident: $ty:ty),* $(,)?) -> $result:ty;)*) => {
        pub fn methods() -> Vec<$crate::binding::Method> {
            vec![$({
                use $crate::convert::{IntoJava, JavaType};
                unsafe extern "system" fn entry(
                    env: *mut jni::sys::JNIEnv,
                    class: jni::sys::jclass,
                    $($arg: <$ty as JavaType>::Raw),*
                ) -> <$result as JavaType>::Raw {
                    let body = || {
                        $(
                            // SAFETY: the JVM passes what the signature, made from this type, says.
                            let $arg = unsafe { $crate::convert::FromJava::from_java($arg) }?;
                        )*
                        let result: $result = $($function)::+($($arg),*)?;
                        result.into_java()
                    };
                    // SAFETY: these are the JVM's own arguments to a static native method.
                    unsafe { $crate::call::run(env, class, body) }
                        .unwrap_or(<$result as IntoJava>::ON_FAILURE)
                }
                let parts: &[&str] =
                    &["(", $(<$ty as JavaType>::SIGNATURE,)* ")", <$result as JavaType>::SIGNATURE];
                $crate::binding::Method {
                    name: $java,
                    signature: parts.concat(),
                    entry: entry as *mut std::ffi::c_void,
                }
            }),*]
        }
    };
}
pub(crate) use natives;

/// Binds `methods` to `class`. A method that the class lacks is an error.
pub fn bind(env: &mut Env, class: &JClass, methods: &[Method]) -> Result<()> {
    for method in methods {
        let (name, signature) = (JNIString::new(method.name), JNIString::new(&method.signature));
        // SAFETY: `natives!` made the entry point and the signature from the same types.
        unsafe {
            let native = NativeMethod::from_raw_parts(&name, &signature, method.entry);
            env.register_native_methods(class, &[native])?;
        }
    }
    Ok(())
}
