/** Frees the tensors that a program forgot to close. */
@NullMarked
package dev.tenon.internal.memory;

import org.jspecify.annotations.NullMarked;
