import { InputError } from '../../platform/errors.js';

/** `place` is the option or the argument that gave it. */
export function checkRunName(place: string, name: string): void {
  if (!/^\w[\w.-]{0,63}$/.test(name))
    throw new InputError(`${place}: "${name}" is not allowed. Use up to 64 letters, digits, and . _ or -.`);
}
