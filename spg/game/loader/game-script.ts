import { randomUUID } from 'node:crypto';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { compileFunction } from 'node:vm';
import { InputError } from '../../../aif/sdk/index.js';
import * as gameApi from '../index.js';
import type { GameBundle } from './bundle-game.js';
import { GAME_API_URL, NO_REQUIRE } from './game-sources.js';

interface SourcePosition {
  file: string;
  line: number;
  column: number;
}

function requireGameApi(specifier: string): unknown {
  if (specifier === GAME_API_URL) return { ...gameApi };
  throw new Error(NO_REQUIRE);
}

/** Runs a game's bundle, and traces what its code throws back to the user's own files by the source map. */
export class GameScript {
  readonly entryName: string;
  /** The bundle's name in stack traces. It is unique, since a process may hold several games. */
  private readonly scriptName = `game-${randomUUID()}`;
  /** It is parsed when the first error needs it. */
  private sourceMap: SourceMap | undefined;

  constructor(private readonly bundle: GameBundle) {
    this.entryName = bundle.entryName;
  }

  /**
   * Runs the game's modules and returns the entry's default export. The bundle is a function because Node imports an
   * ES module only by URL, and never frees one.
   */
  evaluate(): unknown {
    const script = compileFunction(this.bundle.code, ['require'], { filename: this.scriptName });
    return script.call(undefined, requireGameApi);
  }

  /** Calls into the game. What it throws becomes an `InputError` that names the file, the line and the `activity`. */
  call<Result>(activity: string, run: () => Result): Result {
    try {
      return run();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const innermost = this.mapStack(error);
      const place = innermost ? `${innermost.file}: line ${innermost.line}` : this.entryName;
      const { message = String(error) } = (error ?? {}) as Partial<Error>;
      throw new InputError(`${place}: ${activity} failed: ${message}`, { cause: error });
    }
  }

  /** As `call`, and throws if `errorOf` finds something wrong with the result. */
  callChecked<Result>(
    part: string,
    run: () => Result,
    errorOf: (result: Result) => string | undefined,
  ): Result {
    return this.call(part, () => {
      const result = run();
      const error = errorOf(result);
      if (error !== undefined) throw new InputError(`${this.entryName}: ${part} returned ${error}`);
      return result;
    });
  }

  /** Wraps a function of the game so that its errors pass as they are, but with the user's files in their stack. */
  withSourceStack<Args extends unknown[], Result>(run: (...args: Args) => Result): (...args: Args) => Result {
    return (...args) => {
      try {
        return run(...args);
      } catch (error) {
        this.mapStack(error);
        throw error;
      }
    };
  }

  /** Rewrites the bundle's positions in an error's stack as source positions, and returns the innermost. */
  private mapStack(error: unknown): SourcePosition | undefined {
    const { stack } = (error ?? {}) as Partial<Error>;
    if (typeof stack !== 'string') return undefined;
    let innermost: SourcePosition | undefined;
    const bundlePosition = new RegExp(`${this.scriptName}:(\\d+):(\\d+)`, 'g');
    const mapped = stack.replace(bundlePosition, (text, line: string, column: string) => {
      const source = this.sourcePosition(Number(line), Number(column));
      innermost ??= source;
      return source ? `${source.file}:${source.line}:${source.column}` : text;
    });
    // Unlike an assignment, this does not throw if the game has frozen its error.
    Reflect.set(error as object, 'stack', mapped);
    return innermost;
  }

  /** Stack traces count lines and columns from 1, and source maps count them from 0. */
  private sourcePosition(line: number, column: number): SourcePosition | undefined {
    this.sourceMap ??= new SourceMap(JSON.parse(this.bundle.sourceMap) as SourceMapPayload);
    const entry = this.sourceMap.findEntry(line - 1, column - 1);
    if (!('originalSource' in entry)) return undefined;
    const file = this.bundle.nameOfSource(entry.originalSource);
    if (file === undefined) return undefined;
    return { file, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  }
}
