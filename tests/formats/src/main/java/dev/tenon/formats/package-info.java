/** Programs that the tests of the file formats run in other JVMs. */
@NullMarked
package dev.tenon.formats;

import org.jspecify.annotations.NullMarked;
