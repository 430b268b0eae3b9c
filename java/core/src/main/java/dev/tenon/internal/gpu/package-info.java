/** Compiles users' kernels, and keeps the results on disk. */
@NullMarked
package dev.tenon.internal.gpu;

import org.jspecify.annotations.NullMarked;
