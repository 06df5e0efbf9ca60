/** Adds an action to the queue, and resolves to that action's result. */
export type SerialQueue = <T>(action: () => Promise<T>) => Promise<T>;

/**
 * Creates a queue that runs async actions one at a time, in order. An action that fails does not stop the
 * next.
 */
export function createSerialQueue(): SerialQueue {
  let tail: Promise<unknown> = Promise.resolve();
  return (action) => {
    const result = tail.then(action);
    tail = result.catch(() => undefined);
    return result;
  };
}
