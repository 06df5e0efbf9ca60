export type SerialQueue = <T>(action: () => Promise<T>) => Promise<T>;

/** Runs async actions one after another, in the order given. One that fails does not stop the next. */
export function createSerialQueue(): SerialQueue {
  let last: Promise<unknown> = Promise.resolve();
  return (action) => {
    const result = last.then(action);
    last = result.catch(() => undefined);
    return result;
  };
}
