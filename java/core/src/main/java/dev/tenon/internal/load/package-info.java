/** Finds, extracts and loads Tenon's native library, or says why it can't. */
@NullMarked
package dev.tenon.internal.load;

import org.jspecify.annotations.NullMarked;
