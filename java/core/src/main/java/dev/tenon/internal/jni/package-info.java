/** The native methods. Each class here has one file in {@code native/bridge/src}. */
@NullMarked
package dev.tenon.internal.jni;

import org.jspecify.annotations.NullMarked;
