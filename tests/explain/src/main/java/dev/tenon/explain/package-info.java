/** A program for child JVMs, which meets load failures as an application does. */
@NullMarked
package dev.tenon.explain;

import org.jspecify.annotations.NullMarked;
