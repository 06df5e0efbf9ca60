import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isExecutable } from '../paths.js';
import type { AimType } from './aim-type.js';
import type { ImplementationEntry } from './descriptor.generated.js';
import { displayPath } from './findings.js';

function isModule({ BinaryName, Protocol }: ImplementationEntry): boolean {
  return Protocol === undefined && /\.[cm]?[jt]s$/.test(BinaryName);
}

/** The first module, or else the first program. Published descriptors also list firmware for other machines. */
export function chooseCode(
  entries: ImplementationEntry[],
  folder: string,
): Pick<AimType, 'module' | 'program'> {
  const module = entries.find(isModule);
  if (module) return { module: resolve(folder, module.BinaryName), program: undefined };
  const entry = entries.find(
    ({ BinaryName, Protocol }) =>
      Protocol !== undefined || BinaryName.endsWith('.py') || isExecutable(resolve(folder, BinaryName)),
  );
  const program = entry && {
    file: resolve(folder, entry.BinaryName),
    args: entry.Arguments ?? [],
    protocol: entry.Protocol ?? 'stdio',
  };
  return { module: undefined, program };
}

/** Why a leaf cannot be started, if it cannot. */
export function codeFault(name: string, { module, program, shape }: AimType): string | undefined {
  if (shape === 'framework')
    return 'this describes an AI framework, which cannot be run. Give a workflow or an AIM.';
  const code = module ?? program?.file;
  if (code === undefined) {
    return (
      `${name} has no code. Swap in an implementation, ` +
      'or list one whose "BinaryName" is a JavaScript module or an executable.'
    );
  }
  return existsSync(code)
    ? undefined
    : `${displayPath(code)} does not exist. Build it, or mend "BinaryName".`;
}
