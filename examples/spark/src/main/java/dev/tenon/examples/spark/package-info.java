/** Tenon on a Spark cluster. */
@NullMarked
package dev.tenon.examples.spark;

import org.jspecify.annotations.NullMarked;
