/** The command line. */
@NullMarked
package dev.tenon.internal.cli;

import org.jspecify.annotations.NullMarked;
