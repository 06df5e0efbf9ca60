import { compileFunction } from 'node:vm';
import { InputError, suggest } from '../../../aif/sdk/index.js';
import * as api from '../index.js';
import { sucrase } from './parse-module.js';
import type { GameModule, GameModules } from './read-modules.js';
import { GAME_API } from './resolve.js';

type Exports = Record<string, unknown>;

/** A browser refuses to import a name that is not exported, and CommonJS would give undefined. */
function checkNames({ shownAs, imports }: GameModule, target: string, exports: Exports): void {
  for (const { names, line, specifier } of imports.filter((each) => each.target === target)) {
    const missing = names.find((name) => !Object.hasOwn(exports, name));
    if (missing === undefined) continue;
    throw new InputError(
      `${shownAs}: line ${line}: "${specifier}" gives a game no "${missing}". ${suggest(missing, Object.keys(exports))}`,
    );
  }
}

/**
 * Runs a game's modules from memory, and gives the entry's default export. They are run as CommonJS, since Node
 * imports ES modules only by URL, and never forgets one. Their lines stay where they were.
 */
export function runModules({ entry, byPath }: GameModules): unknown {
  const started = new Map<string, Exports>([[GAME_API, { ...api }]]);
  const running = new Set<string>();
  const checksOfCycles: (() => void)[] = [];

  const run = (path: string): Exports => {
    if (started.has(path)) return started.get(path)!;
    const module = byPath.get(path)!;
    const exports = Object.defineProperty<Exports>({}, '__esModule', { value: true });
    started.set(path, exports);
    if (module.isJson) return Object.assign(exports, { default: JSON.parse(module.code) as unknown });
    const require = (specifier: string): Exports => {
      const { target } = module.imports.find((each) => each.specifier === specifier) ?? {};
      if (target === undefined) throw new Error('a game cannot use require(). Use an import statement.');
      const imported = run(target);
      if (running.has(target)) checksOfCycles.push(() => checkNames(module, target, imported));
      else checkNames(module, target, imported);
      return imported;
    };
    const { code } = sucrase().transform(module.code, { transforms: ['imports'], disableESTransforms: true });
    running.add(path);
    compileFunction(code, ['exports', 'require'], { filename: module.shownAs }).call(
      undefined,
      exports,
      require,
    );
    running.delete(path);
    return exports;
  };

  const exports = run(entry);
  for (const check of checksOfCycles) check();
  return exports['default'];
}
