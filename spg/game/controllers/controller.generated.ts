// Made from schemas/controller.schema.json by "npm run generate". Do not edit.

/**
 * One row of the table of controllers.
 */
export interface Controller {
  $schema?: string;
  version: 1;
  controllerID: number;
  name: string;
  description?: string;
  /**
   * A controller whose inputIDs this one shares. In a game with no bindings for this one, it counts as that one.
   */
  playsAs?: number;
  /**
   * @minItems 1
   */
  inputs: ControllerInput[];
  /**
   * Groups of digital inputs, by inputID, of which only one can be pressed at a time.
   */
  exclusive?: number[][];
}
export interface ControllerInput {
  inputID: number;
  name: string;
  kind: 'digital' | 'analogue' | 'motion';
  /**
   * Of an analogue or motion value; -1 if absent.
   */
  min?: number;
  /**
   * Of an analogue or motion value; 1 if absent.
   */
  max?: number;
  /**
   * How many values a motion input has; 3 if absent.
   */
  size?: number;
}
