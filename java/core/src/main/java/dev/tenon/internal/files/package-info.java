/** Opens the files and streams that the library parses and writes. */
@NullMarked
package dev.tenon.internal.files;

import org.jspecify.annotations.NullMarked;
