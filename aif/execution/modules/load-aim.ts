import type { AimNode } from '../../metadata/graph.js';
import { messageOf } from '../../platform/errors.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import { type AimDefinition, SDK_VERSION } from '../aim.js';
import { importModule } from './import-module.js';

interface Exports extends Partial<AimDefinition> {
  default?: Exports;
}

async function importDefinition(module: string): Promise<AimDefinition> {
  const exports = (await importModule(module).catch((error: unknown) => {
    // Node's SyntaxError for a JavaScript file does not say which line is wrong. The error for a TypeScript file
    // does.
    const lacksLine = (error as Error).name === 'SyntaxError' && module.endsWith('js');
    const hint = lacksLine ? `. For the line, run: node --check ${module}` : '';
    throw new Error(`cannot load ${module}: ${messageOf(error)}${hint}`, { cause: error });
  })) as Exports;
  // TypeScript compiled to CommonJS has its default export one level further down.
  const definition = exports.default?.setup ? exports.default : exports.default?.default;
  if (typeof definition?.setup !== 'function') {
    throw new Error(`${module} must have the result of defineAim(...) as its default export`);
  }
  if (definition.sdkVersion !== SDK_VERSION) {
    throw new Error(
      `${module} needs version ${definition.sdkVersion} of the SDK, and this is ${SDK_VERSION}`,
    );
  }
  return definition as AimDefinition;
}

export async function importAim(node: AimNode): Promise<AimDefinition> {
  if (!node.program) return importDefinition(node.module!);
  const { stdioAim } = await import('../stdio/stdio-aim.js');
  return stdioAim(node, node.program);
}

/** Like `importAim`, but one module at a time. Under jest, imports that overlap and share a dependency fail. */
export function importAimsInTurn(): typeof importAim {
  const enqueue = createSerialQueue();
  return (node) => enqueue(() => importAim(node));
}
