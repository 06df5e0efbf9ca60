import { isBusUrl, withoutPassword } from '../../communication/bus/bus-address.js';

/** Takes these values of `--set`, and a broker's password, out of the command line that other users can see. */
export function hideArguments(secrets: string[] = []): void {
  const shown = process.argv.map((argument) => {
    if (isBusUrl(argument.replace(/^--bus=/, ''))) return withoutPassword(argument);
    const secret = secrets.find((each) => argument.endsWith(`=${each}`));
    return secret === undefined ? argument : `${argument.slice(0, -secret.length)}*`;
  });
  if (shown.some((argument, at) => argument !== process.argv[at])) process.title = shown.join(' ');
}
