// Made from schemas/controller.schema.json by "npm run generate". Do not edit.

/**
 * One kind of controller. A table of controllers is a folder of such files, and the gateway checks all Controller Data against it.
 */
export interface Controller {
  $schema?: string;
  /**
   * The version of this format.
   */
  version: 1;
  /**
   * The number by which Controller Data names this controller. Use 100 to 9999 for your own, since neither the built-in table nor an import takes those.
   */
  controllerID: number;
  /**
   * The name that `aif controllers` shows and searches.
   */
  name: string;
  /**
   * A note for readers.
   */
  description?: string;
  /**
   * The id of a controller whose input ids this one shares. It must be in the same folder and have no `playsAs` itself, and inputs that share an id must agree in kind and size. The gateway checks input against the controller that sent it. If the game has no bindings for that one, it gets the input as the other controller's, without any inputs that the other lacks. The cheat rules count the two as one, so a player may change between them, but may not send different input from both for one tick.
   */
  playsAs?: number;
  /**
   * The controller's buttons, axes and sensors.
   *
   * @minItems 1
   */
  inputs: ControllerInput[];
  /**
   * Groups of digital inputs, given by `inputID`. Only one input of each group can be pressed at a time.
   */
  exclusive?: number[][];
}
export interface ControllerInput {
  /**
   * The number by which Controller Data and a game's bindings name this input.
   */
  inputID: number;
  /**
   * The name that `aif controllers show` prints.
   */
  name: string;
  /**
   * A `digital` input is 0 or 1, an `analogue` input is one value in a range, and a `motion` input has several such values.
   */
  kind: 'digital' | 'analogue' | 'motion';
  /**
   * The lowest value of an analogue or motion input. The default is -1.
   */
  min?: number;
  /**
   * The highest value of an analogue or motion input. The default is 1.
   */
  max?: number;
  /**
   * The number of values of a motion input. The default is 3.
   */
  size?: number;
}
