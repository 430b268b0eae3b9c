/** What the test suites share: child processes, the packaged jars and the tools cache. */
@NullMarked
package dev.tenon.testing;

import org.jspecify.annotations.NullMarked;
