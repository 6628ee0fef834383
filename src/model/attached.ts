/** A value that goes with each of some objects, and lasts as long. */
export interface Attached<Owner extends object, Value> {
  get(owner: Owner): Value | undefined;
  set(owner: Owner, value: Value): Value;
}

/**
 * Like a WeakMap, for objects that are many and short-lived. V8 keeps the values of a WeakMap, and all that they point to, until
 * its next full collection. This is a property that no copy, comparison or JSON shows, so it dies young with its owner.
 */
export function attached<Owner extends object, Value>(): Attached<Owner, Value> {
  const slot = Symbol("attached");
  return {
    get: (owner) => (owner as { [slot]?: Value })[slot],
    set(owner, value) {
      Object.defineProperty(owner, slot, { value, writable: true });
      return value;
    },
  };
}
