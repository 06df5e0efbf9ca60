import { InvalidArgumentError, Option } from 'commander';

/** Gathers a repeatable NAME=VALUE option. */
export function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

/** Gathers a repeatable option. */
export function repeatable(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function setOption(): Option {
  const help = "set one of the workflow's parameters, or one AIM's as AIM.NAME (repeatable)";
  return new Option('--set <name=value>', help).argParser(assignment);
}

export function swapOption(): Option {
  const help = 'replace an AIM by a folder, a file, an installed AIM or a package (repeatable)';
  return new Option('--swap <aim=implementation>', help).argParser(assignment);
}
