import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { describeWithBroker, input, link, writeWorkflow } from '../support/workflows.js';

const CONTROL = /[^\P{Cc}\t\n]|\u202e/u;
const NOISE = JSON.stringify('a\x1b[2J\x1b]0;title\x07\x9b1m\b\x7f\u202eé');
const PLAIN = String.raw`a\u001b[2J\u001b]0;title\u0007\u009b1m\u0008\u007f\u202eé`;

const workflowOf = (code) =>
  writeWorkflow({
    Ports: [input('In')],
    aims: { Noisy: { Ports: [input('In')], code } },
    links: [link('.In', 'Noisy.In')],
  });

describeWithBroker('what an AIM says reaches the terminal as plain text', () => {
  test('in the log of a run, and in "aif logs"', async () => {
    const file = workflowOf(`aim.log.info(${NOISE});
      aim.log.info({ field: ${NOISE} }, 'one\\rtwo\\n[aif] three');
      console.error('printed ' + ${NOISE});
      console.error('{"level":30,"msg":{"toString":0}}\\n{"level":30,"time":1e99}');`);
    const env = { AIF_HOME: folderWith() };
    const { stderr } = await aif(['run', file, '--bus', 'nats']);
    await aif(['run', file, '--bus', 'nats', '--detach', '--name', 'noisy'], { env });
    await aif(['stop', 'noisy'], { env });
    const { stdout } = await aif(['logs', 'noisy'], { env });
    for (const text of [stderr, stdout]) {
      expect(text).not.toMatch(CONTROL);
      expect(text).toContain(`[Noisy] ${PLAIN}\n`);
      expect(text).toContain(`[Noisy] printed ${PLAIN}\n`);
      expect(text).toContain('[Noisy] one\\u000dtwo\n  [aif] three {"field":');
      expect(text).toContain('[Noisy] {"level":30,"msg":{"toString":0}}\n');
      expect(text).toContain('[Noisy] {"level":30,"time":1e99}\n');
    }
  });

  test('in the error that ends a run, and in its JSON', async () => {
    const file = workflowOf(`throw new Error(${NOISE});`);
    const { status, stdout, stderr } = await aif(['run', file, '--bus', 'nats', '--json', '--stack']);
    expect([status, stderr]).toEqual([1, expect.stringContaining(PLAIN)]);
    expect(stdout + stderr).not.toMatch(CONTROL);
    expect(JSON.parse(stdout).error).toContain(JSON.parse(NOISE));
  });
});
