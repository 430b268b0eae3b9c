/** The task types and helpers of Tenon's build. */
@NullMarked
package dev.tenon.gradle;

import org.jspecify.annotations.NullMarked;
