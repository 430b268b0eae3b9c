/** Programs to copy from. They use Tenon's public API alone. */
@NullMarked
package dev.tenon.examples;

import org.jspecify.annotations.NullMarked;
