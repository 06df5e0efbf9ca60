import assert from 'node:assert/strict';
import { test } from 'node:test';
import { WorkflowRun } from 'aif-runtime';

test('it upper-cases each text, and numbers it', async () => {
  /** @type {unknown[]} */
  const outputs = [];
  const run = new WorkflowRun(import.meta.dirname, {
    bus: 'inline',
    onOutput: (_port, message) => void outputs.push(message),
  });
  if (await run.start()) {
    await run.write('Text', 'hello');
    await run.write('Text', 'world');
    run.endInput();
  }
  assert.ifError((await run.result).error);
  assert.deepEqual(outputs, ['1: HELLO', '2: WORLD']);
});
