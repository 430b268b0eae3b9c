/**
 * Finds, extracts and loads Tenon's native library, or says why it can't.
 *
 * <p>Every program runs the warm path, in a cold JVM. So that path uses no lambdas, streams,
 * regular expressions, digests or logging, and the wording of failures lives in classes that it
 * never loads. No static initialiser here can fail, since that would poison its class for good.
 */
@NullMarked
package dev.tenon.internal.load;

import org.jspecify.annotations.NullMarked;
