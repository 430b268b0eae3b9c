/** Explains why anybody's native library won't load. The diagnosis itself is made in Rust. */
@NullMarked
package dev.tenon.internal.explain;

import org.jspecify.annotations.NullMarked;
