/** Settings, JSON and report building, shared by the other internal packages. */
@NullMarked
package dev.tenon.internal;

import org.jspecify.annotations.NullMarked;
