/** Takes these values of `--set` out of the command line that other users see in the list of processes. */
export function hideArguments(secrets: string[] = []): void {
  const shown = process.argv.map((argument) => {
    const secret = secrets.find((each) => argument.endsWith(`=${each}`));
    return secret === undefined ? argument : `${argument.slice(0, -secret.length)}*`;
  });
  if (shown.some((argument, at) => argument !== process.argv[at])) process.title = shown.join(' ');
}
