/** Tenon's API: tensors, devices, and the diagnosis of native libraries that won't load. */
@NullMarked
package dev.tenon;

import org.jspecify.annotations.NullMarked;
