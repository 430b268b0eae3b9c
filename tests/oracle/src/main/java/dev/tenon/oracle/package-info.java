/** Replays recorded calls of the public API, and judges them by the recorded answers. */
@NullMarked
package dev.tenon.oracle;

import org.jspecify.annotations.NullMarked;
