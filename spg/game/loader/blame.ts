import { InputError } from '../../../aif/sdk/index.js';
import type { GameModules } from './read-modules.js';

/** Runs some of a game's code. What that throws becomes an `InputError` that names the game's file and line. */
export type Blame = <Result>(doing: string, run: () => Result) => Result;

/** The innermost place of a stack that is in one of these files. */
function placeIn(files: string[], stack = ''): string | undefined {
  for (const frame of stack.split('\n')) {
    const [, where, line] = /^\s+at (.*):(\d+):\d+\)?$/.exec(frame) ?? [];
    const file = files.find((name) => where === name || where?.endsWith(`(${name}`));
    if (file !== undefined) return `${file}: line ${line}`;
  }
  return undefined;
}

export function blameOn({ entry, byPath }: GameModules): Blame {
  const files = [...byPath.values()].map(({ shownAs }) => shownAs);
  return (doing, run) => {
    try {
      return run();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const { message = String(error), stack } = (error ?? {}) as Partial<Error>;
      const place = placeIn(files, stack) ?? byPath.get(entry)!.shownAs;
      throw new InputError(`${place}: ${doing} failed: ${message}`, { cause: error });
    }
  };
}
