package dev.tenon.internal.spi;

/**
 * The service that each native jar provides. It is never called: binding it makes the JVM resolve
 * modules that nobody requires, without which their resources can't be found.
 */
public interface NativeJar {}
