/** A signal on which most players depart from the model in the same way. */
export interface StaleSignal {
  /** The signal's name. */
  signal: string;
}
