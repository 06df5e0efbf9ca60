import { isBusUrl, withoutPassword } from '../../communication/bus/bus-address.js';

/**
 * Removes these values of `--set`, and a broker's password, from the command line that other users can see
 * with `ps`.
 */
export function hideArguments(secrets: string[] = []): void {
  const shown = process.argv.map((argument) => {
    if (isBusUrl(argument.replace(/^--bus=/, ''))) return withoutPassword(argument);
    const secret = secrets.find((value) => argument.endsWith(`=${value}`));
    return secret === undefined ? argument : `${argument.slice(0, -secret.length)}*`;
  });
  if (shown.some((argument, index) => argument !== process.argv[index])) process.title = shown.join(' ');
}
