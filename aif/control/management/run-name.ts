import { InputError } from '../../platform/errors.js';

/** `option` is the option or argument that gave the name, for the error message. */
export function checkRunName(option: string, name: string): void {
  if (!/^\w[\w.-]{0,63}$/.test(name))
    throw new InputError(`${option}: "${name}" is not allowed. Use up to 64 letters, digits, and . _ or -.`);
}
