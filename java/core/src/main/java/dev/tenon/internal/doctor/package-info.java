/** The Java side of CUDA resolution: its settings, and {@code doctor}. */
@NullMarked
package dev.tenon.internal.doctor;

import org.jspecify.annotations.NullMarked;
