// The counters that an AIM declares for itself, which the controller serves to Prometheus.

export type CounterLabels = Readonly<Record<string, string>>;

/** A total that only rises. */
export interface Counter {
  /**
   * Adds to the series with these labels. Adding 0 creates the series, so that a scraper sees its first rise.
   *
   * @throws If the amount is negative or not finite, or if a label's name is not one that Prometheus accepts.
   */
  add(amount: number, labels?: CounterLabels): void;
}

/** One counter's total for one set of labels. It is plain data. */
export interface CounterSeries {
  name: string;
  help: string;
  labels: CounterLabels;
  value: number;
}

/** An AIM's series, by name and labels. The one that has gone longest without an addition comes first. */
export type CounterTable = Map<string, CounterSeries>;

/** Beyond this many series in one AIM, the first of its table is dropped. */
export const MAX_SERIES = 1000;

const COUNTER_NAME = /^(?!(?:aim|input|output)_)[a-z][a-z\d_]*_total$/;
const LABEL_NAME = /^(?!(?:run|aim)$)[a-z][a-z\d_]*$/;

function checkLabels(counter: string, labels: CounterLabels): void {
  for (const [name, value] of Object.entries(labels)) {
    if (!LABEL_NAME.test(name))
      throw new Error(
        `counter ${counter}: "${name}" cannot be a label. Use lower case, digits and _, and neither "run" nor "aim".`,
      );
    if (typeof value !== 'string')
      throw new Error(`counter ${counter}: the label "${name}" is ${String(value)}. Give it as text.`);
  }
}

/** `tableOf` is asked at each addition, because a swap hands the old instance's table to the new one. */
export function createCounter(name: string, help: string, tableOf: () => CounterTable): Counter {
  if (!COUNTER_NAME.test(name))
    throw new Error(
      `"${name}" cannot name a counter. Write it like "orders_total", and do not begin with aim_, input_ or output_.`,
    );
  if (typeof help !== 'string' || help === '')
    throw new Error(`counter ${name}: give a sentence that says what it counts.`);
  return {
    add(amount, labels = {}) {
      if (!Number.isFinite(amount) || amount < 0)
        throw new Error(`counter ${name}: cannot add ${amount}. Add a finite number, 0 or more.`);
      const table = tableOf();
      const key = JSON.stringify([name, Object.entries(labels).sort()]);
      if (!table.has(key)) checkLabels(name, labels);
      const series = table.get(key) ?? { name, help, labels: { ...labels }, value: 0 };
      series.value += amount;
      table.delete(key);
      table.set(key, series);
      if (table.size > MAX_SERIES) table.delete(table.keys().next().value!);
    },
  };
}
