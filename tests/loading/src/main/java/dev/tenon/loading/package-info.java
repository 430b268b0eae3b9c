/** Programs that the loading tests run in child JVMs. */
@NullMarked
package dev.tenon.loading;

import org.jspecify.annotations.NullMarked;
