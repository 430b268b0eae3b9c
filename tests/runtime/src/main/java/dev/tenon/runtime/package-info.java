/** Programs that strain a JVM of their own. */
@NullMarked
package dev.tenon.runtime;

import org.jspecify.annotations.NullMarked;
