// Made from schemas/controller-data.schema.json by "npm run generate". Do not edit.

/**
 * Controller Data (CD) in the standard's record form: one input of one controller.
 */
export type ControllerDataRecord = DigitalRecord | AnalogueRecord | MotionRecord;

/**
 * A button.
 */
export interface DigitalRecord {
  controllerID: number;
  inputID: number;
  value: 0 | 1;
  clientID: number;
  playerID: number;
  /**
   * The tick that the input is for.
   */
  timestamp?: number;
}
/**
 * An axis or a trigger.
 */
export interface AnalogueRecord {
  controllerID: number;
  inputID: number;
  value: number;
  clientID: number;
  playerID: number;
  /**
   * The tick that the input is for.
   */
  timestamp?: number;
}
/**
 * A sensor with several values.
 */
export interface MotionRecord {
  controllerID: number;
  inputID: number;
  /**
   * @minItems 1
   */
  valuesArray: number[];
  clientID: number;
  playerID: number;
  /**
   * The tick that the input is for.
   */
  timestamp?: number;
}
