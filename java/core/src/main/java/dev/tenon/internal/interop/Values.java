package dev.tenon.internal.interop;

import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.internal.Log;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tensors, and the other things that a scope can own, in a value. It opens collections,
 * maps with their keys, arrays, optionals, records and Tenon's own results, to any depth.
 */
public final class Values {
  private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

  /** An immutable holder that took less work than this is searched again rather than recorded. */
  private static final int WORTH_RECORDING = 32;

  /** Below this depth, an immutable holder is recorded at once, in case it holds itself. */
  private static final int SUSPECT_DEPTH = 64;

  private final List<Object> found = new ArrayList<>();
  private final Deque<Object> pending = new ArrayDeque<>();
  private final IdentityHashMap<Object, Contents> seen = new IdentityHashMap<>(4);
  private final @Nullable Opener opener;
  private final long trusted;
  private long itemsMet;
  private @Nullable Visit visit;

  private Values(@Nullable Opener opener, long trusted) {
    this.opener = opener;
    this.trusted = trusted;
  }

  /** Searches {@code value}. A language with holders of its own passes an {@code opener}. */
  public static Values in(@Nullable Object value, @Nullable Opener opener) {
    return new Values(opener, Searched.ALWAYS).search(value);
  }

  /**
   * As {@link #in}, but may leave out what can't belong to a scope that opened at this time of
   * {@link Searched#now}.
   */
  public static Values since(long opened, @Nullable Object value, Opener opener) {
    return new Values(opener, Searched.trustedBy(opened)).search(value);
  }

  /** Returns whether a search looks into this without the help of an opener. */
  public static boolean opens(Object value) {
    return value instanceof Collection
        || value instanceof Map
        || value instanceof Map.Entry
        || value instanceof Object[]
        || value instanceof Optional
        || value instanceof Group
        || isRecord(value.getClass());
  }

  /** Adds one item to the search. */
  public void meet(@Nullable Object item) {
    itemsMet++;
    if (visit != null) {
      visit.work++;
    }
    if (item instanceof Tensor || item instanceof Owned) {
      found.add(item);
      note(Contents.TENSORS);
    } else if (item != null
        && !(item instanceof Number || item instanceof String || item instanceof Boolean)) {
      pending.push(item);
    }
  }

  /** Returns what was found, for {@link Scope#retainOnly}. */
  public List<Object> found() {
    return found;
  }

  /** Returns how much work the search was. */
  public long itemsMet() {
    return itemsMet;
  }

  /** Moves what was found to the scope around {@code scope}. */
  public void keepIn(Scope scope) {
    for (Object item : found) {
      if (item instanceof Tensor) {
        scope.keep((Tensor) item);
      } else {
        ((Owned) item).keepIn(scope);
      }
    }
  }

  /** Moves what was found out of all of this thread's scopes, of which {@code scope} is one. */
  public void detachFrom(Scope scope) {
    for (Object item : found) {
      if (item instanceof Tensor) {
        scope.detach((Tensor) item);
      } else {
        ((Owned) item).detachFrom(scope);
      }
    }
  }

  private Values search(@Nullable Object value) {
    meet(value);
    for (Object next = pending.poll(); next != null; next = pending.poll()) {
      if (next instanceof Visit) {
        leave((Visit) next);
      } else {
        enter(next);
      }
    }
    return this;
  }

  private void enter(Object holder) {
    Contents known = seen.get(holder);
    if (known != null) {
      note(known);
    } else if (opener == null || !opener.isImmutable(holder)) {
      seen.put(holder, Contents.CHANGING);
      note(Contents.CHANGING);
      open(holder);
    } else {
      long searched = Searched.timeOf(holder);
      if (searched <= trusted) {
        note(searched == Searched.ALWAYS ? Contents.PLAIN : Contents.TENSORS);
        return;
      }
      visit = new Visit(holder, visit);
      if (visit.depth > SUSPECT_DEPTH) {
        seen.put(holder, Contents.CHANGING);
      }
      pending.push(visit);
      open(holder);
    }
  }

  /** All that the holder reaches has been searched. */
  private void leave(Visit done) {
    visit = done.outer;
    note(done.contents);
    boolean isLarge = done.work >= WORTH_RECORDING;
    if (isLarge || done.depth > SUSPECT_DEPTH) {
      seen.put(done.holder, done.contents);
    }
    if (isLarge && done.contents != Contents.CHANGING) {
      Searched.add(done.holder, done.contents == Contents.TENSORS);
    } else if (!isLarge && visit != null) {
      visit.work += done.work;
    }
  }

  private void note(Contents contents) {
    if (visit != null && contents.compareTo(visit.contents) > 0) {
      visit.contents = contents;
    }
  }

  private void open(Object holder) {
    if (opener != null && !opener.open(holder, this)) {
      return;
    }
    if (holder instanceof Collection) {
      meetAll((Collection<?>) holder);
    } else if (holder instanceof Map) {
      meetAll(((Map<?, ?>) holder).keySet());
      meetAll(((Map<?, ?>) holder).values());
    } else if (holder instanceof Map.Entry) {
      meet(((Map.Entry<?, ?>) holder).getKey());
      meet(((Map.Entry<?, ?>) holder).getValue());
    } else if (holder instanceof Object[]) {
      meetAll(Arrays.asList((Object[]) holder));
    } else if (holder instanceof Optional) {
      meet(((Optional<?>) holder).orElse(null));
    } else if (holder instanceof Group) {
      meetAll(((Group) holder).members());
    } else if (isRecord(holder.getClass())) {
      openRecord(holder);
    }
  }

  /** By name, since Java 11 has no records. */
  private static boolean isRecord(Class<?> type) {
    Class<?> parent = type.getSuperclass();
    return parent != null && parent.getName().equals("java.lang.Record");
  }

  /** A module that doesn't open its package may still export a record, and so its accessors. */
  private void openRecord(Object holder) {
    for (Field field : holder.getClass().getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers())
          || field.getType().isPrimitive()
          || field.getType() == String.class) {
        continue;
      }
      try {
        meet(
            field.trySetAccessible()
                ? field.get(holder)
                : holder.getClass().getMethod(field.getName()).invoke(holder));
      } catch (ReflectiveOperationException e) {
        warnOfClosed(holder.getClass());
      }
    }
  }

  private static void warnOfClosed(Class<?> type) {
    if (WARNED.add(type.getName())) {
      Log.warn(
          ("A scope can't look into the record "
                  + type.getName()
                  + ", and so keeps none of its tensors")
              + (". Add \"opens " + type.getPackageName() + " to dev.tenon;\" to its module."));
    }
  }

  private void meetAll(Collection<?> items) {
    for (Object item : items) {
      meet(item);
    }
  }

  /** Opens the holders of another language. */
  public interface Opener {
    /** Calls {@link #meet} with what it finds, and returns whether the usual opening follows. */
    boolean open(Object holder, Values values);

    /** Returns whether opening this will always give the same items. */
    boolean isImmutable(Object holder);
  }

  /** What a holder reaches. Each member outranks those before it. */
  private enum Contents {
    PLAIN,
    TENSORS,
    CHANGING
  }

  /** An immutable holder whose items are being searched. */
  private static final class Visit {
    final Object holder;
    final @Nullable Visit outer;
    final int depth;
    Contents contents = Contents.PLAIN;

    /** The items met within it, but for those of holders that have been recorded. */
    long work;

    Visit(Object holder, @Nullable Visit outer) {
      this.holder = holder;
      this.outer = outer;
      depth = outer == null ? 0 : outer.depth + 1;
    }
  }

  /** A class of Tenon's that holds tensors. Its method is protected, to stay out of the API. */
  public abstract static class Group {
    protected Group() {}

    protected abstract Collection<?> members();
  }

  /** Saved tensors that a resumed state holds as they are, so that closing it closes them. */
  public static final class Lent extends AbstractMap<String, Tensor> {
    private final Map<String, Tensor> tensors;

    public Lent(Map<String, Tensor> tensors) {
      this.tensors = new HashMap<>(tensors);
    }

    @Override
    public @Nullable Tensor get(Object name) {
      return tensors.get(name);
    }

    @Override
    public Set<Entry<String, Tensor>> entrySet() {
      return tensors.entrySet();
    }
  }

  /** Something other than a tensor that a scope can own. */
  public abstract static class Owned {
    protected Owned() {}

    protected abstract void keepIn(Scope scope);

    protected abstract void detachFrom(Scope scope);
  }
}
