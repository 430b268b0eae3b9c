/** The benchmark's workers on the JVM, which tenon_bench/workers.py drives. */
@NullMarked
package dev.tenon.bench;

import org.jspecify.annotations.NullMarked;
