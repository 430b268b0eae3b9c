/** Programs that the suite runs in child JVMs. */
@NullMarked
package dev.tenon.cudaresolve;

import org.jspecify.annotations.NullMarked;
