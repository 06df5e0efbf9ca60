// Fills the generated blocks of docs/reference.md. The text between the blocks is written by hand.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { replaceBlock } from '../../dist/bench/tables.js';
import { ROOT } from '../shell.js';
import { describeCommands } from './commands.js';
import { describeResults } from './results.js';
import { describeMessageTypes, describeSchema } from './schemas.js';
import { describeWorkflows } from './workflows.js';

const TARGET = 'docs/reference.md';

export async function generateReference() {
  const blocks = {
    commands: await describeCommands(),
    workflows: describeWorkflows(),
    descriptors: describeSchema('descriptor'),
    recording: describeSchema('recording'),
    controllers: describeSchema('controller'),
    sidecar: describeSchema('sidecar'),
    messages: describeMessageTypes('spg'),
    results: describeResults(),
  };
  let text = readFileSync(join(ROOT, TARGET), 'utf8');
  for (const [name, block] of Object.entries(blocks)) text = replaceBlock(text, name, block);
  return { target: TARGET, text };
}
