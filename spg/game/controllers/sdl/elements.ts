import type { ControllerInput } from '../controller.generated.js';

const axis = (inputID: number, name: string, min: number): ControllerInput => ({
  inputID,
  name,
  kind: 'analogue',
  min,
  max: 1,
});
const button = (inputID: number, name: string): ControllerInput => ({ inputID, name, kind: 'digital' });

/** The Gamepad's input for each part of a pad that SDL names. */
export const ELEMENTS: ReadonlyMap<string, ControllerInput> = new Map(
  Object.entries({
    leftx: axis(1, 'LeftX', -1),
    lefty: axis(2, 'LeftY', -1),
    rightx: axis(3, 'RightX', -1),
    righty: axis(4, 'RightY', -1),
    lefttrigger: axis(5, 'LeftTrigger', 0),
    righttrigger: axis(6, 'RightTrigger', 0),
    a: button(7, 'A'),
    b: button(8, 'B'),
    x: button(9, 'X'),
    y: button(10, 'Y'),
    leftshoulder: button(11, 'LeftBumper'),
    rightshoulder: button(12, 'RightBumper'),
    back: button(13, 'Back'),
    start: button(14, 'Start'),
    leftstick: button(15, 'LeftStick'),
    rightstick: button(16, 'RightStick'),
    dpup: button(17, 'Up'),
    dpdown: button(18, 'Down'),
    dpleft: button(19, 'Left'),
    dpright: button(20, 'Right'),
    guide: button(23, 'Guide'),
    touchpad: button(24, 'Touchpad'),
    paddle1: button(25, 'Paddle1'),
    paddle2: button(26, 'Paddle2'),
    paddle3: button(27, 'Paddle3'),
    paddle4: button(28, 'Paddle4'),
    misc1: button(29, 'Misc1'),
    misc2: button(30, 'Misc2'),
    misc3: button(31, 'Misc3'),
    misc4: button(32, 'Misc4'),
    misc5: button(33, 'Misc5'),
    misc6: button(34, 'Misc6'),
  }),
);
