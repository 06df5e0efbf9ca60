import { resolve } from 'node:path';
import { isInputError, messageOf } from '../../platform/errors.js';
import { declaredParameters } from '../descriptors/aim-type.js';
import type { TypeLoader } from '../descriptors/load-type.js';
import type { ParameterValue } from '../graph.js';
import { withSetting } from '../parameters.js';
import { allInstances, type Instance, type Instantiator } from '../resolve/instantiate.js';
import { selectNames } from '../select-aims.js';
import { fitToSlot } from './fit-to-slot.js';
import { loadImplementation } from './load-implementation.js';

/** One `--swap` or `--set`, to be applied to each instance that `pattern` matches. */
interface Override {
  flag: string;
  pattern: string;
  apply: (instance: Instance) => void;
}

export interface Overrides {
  /**
   * An implementation for an AIM, in place of its own: a folder, a descriptor, a file of code, a file that the AIM can
   * run, an AIM or a package.
   */
  swap?: Record<string, string>;
  /** Values of the workflow's parameters, or of one AIM's as `AIM.NAME`. Text is converted to each one's type. */
  set?: Record<string, ParameterValue>;
}

/** No parameter's name has a dot, so the last one ends the AIM's name. */
export function isAimSetting(key: string): boolean {
  return key.includes('.');
}

function listOverrides({ swap = {}, set = {} }: Overrides, loader: TypeLoader): Override[] {
  const swaps = Object.entries(swap).map(([pattern, implementation]) => ({
    flag: `--swap ${pattern}`,
    pattern,
    apply(instance: Instance): void {
      const replacement = loadImplementation(implementation, instance.slot, resolve(), loader);
      if (!replacement) return;
      instance.slot = replacement.slot;
      instance.type = fitToSlot(instance.slot, instance.original, replacement.type);
      instance.implementation = implementation;
    },
  }));
  const settings = Object.entries(set).filter(([key]) => isAimSetting(key));
  return [
    ...swaps,
    ...settings.map(([key, value]) => ({
      flag: `--set ${key}`,
      pattern: key.slice(0, key.lastIndexOf('.')),
      apply(instance: Instance): void {
        const name = key.slice(key.lastIndexOf('.') + 1);
        instance.slot = withSetting(instance.slot, declaredParameters(instance.type), name, value, resolve());
      },
    })),
  ];
}

function select(pattern: string, root: Instance): Instance[] {
  const instances = [...allInstances(root)].filter(({ name }) => name !== '');
  const names = new Set(
    selectNames(
      pattern,
      instances.map(({ name }) => name),
    ),
  );
  return instances.filter(({ name }) => names.has(name));
}

/**
 * A pattern that matches nothing yet goes last, since it may match part of a composite that is still to be swapped
 * in.
 */
function depthOf({ pattern }: Override, root: Instance): number {
  try {
    return select(pattern, root)[0]!.name.split('/').length;
  } catch {
    return Infinity;
  }
}

/**
 * Applies `--swap` and `--set AIM.NAME` to the instances below `root`, and stops at the first error. The outermost
 * go first, because a change to a composite rebuilds everything within it.
 */
export function applyOverrides(
  root: Instance,
  options: Overrides,
  instantiator: Instantiator,
  loader: TypeLoader,
): void {
  const { report } = root.type;
  const pending = listOverrides(options, loader);
  const changed = new Map<Instance, string>();
  const attempt = (flag: string, action: () => void): void => {
    try {
      if (loader.findings.errors.length === 0) action();
    } catch (error) {
      if (!isInputError(error)) throw error;
      report.error(flag, messageOf(error));
    }
  };
  while (pending.length > 0) {
    const depths = pending.map((override) => depthOf(override, root));
    const minDepth = Math.min(...depths);
    const level = pending.filter((_, at) => depths[at] === minDepth);
    for (const override of level) {
      pending.splice(pending.indexOf(override), 1);
      attempt(override.flag, () => {
        for (const instance of select(override.pattern, root)) {
          override.apply(instance);
          changed.set(instance, changed.get(instance) ?? override.flag);
        }
      });
    }
    // Rebuild only after the whole level, since a `--set` may correct a value that the replacement would refuse.
    for (const [instance, flag] of changed) attempt(flag, () => instantiator.remake(instance));
    changed.clear();
  }
}
