// The entry point of the checker process. The checks run apart from the caller, so that an AIM which hangs or exits
// cannot take the caller with it, even on the inline bus.
import { HEARTBEAT_MS } from '../../execution/protocol.js';
import type { CheckerConfig } from './aim-under-test.js';
import { Checker, type CheckerMessage } from './checker.js';

const config = JSON.parse(process.argv[2]!) as CheckerConfig;

/** Each message starts a new line, because an inline AIM shares our standard output and may have left half of one. */
function report(message: CheckerMessage): void {
  process.stdout.write(`\n${config.mark}${JSON.stringify(message)}\n`);
}

report({});
setInterval(() => report({}), HEARTBEAT_MS);
await new Checker(config, report).checkAll();
