/** What ties the native jars to this module on the module path. */
@NullMarked
package dev.tenon.internal.spi;

import org.jspecify.annotations.NullMarked;
