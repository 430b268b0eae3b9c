/** Programs that run on each platform under test. */
@NullMarked
package dev.tenon.platforms;

import org.jspecify.annotations.NullMarked;
