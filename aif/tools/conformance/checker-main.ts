// The process in which the checks run, so that no AIM can hang or end the caller, even on the inline bus.
import { HEARTBEAT_MS } from '../../execution/protocol.js';
import type { CheckerConfig } from './aim-under-test.js';
import { Checker, type CheckerMessage } from './checker.js';

const config = JSON.parse(process.argv[2]!) as CheckerConfig;

/** An inline AIM shares our standard output, and may have left half a line there. */
function report(report: CheckerMessage): void {
  process.stdout.write(`\n${config.mark}${JSON.stringify(report)}\n`);
}

report({});
setInterval(() => report({}), HEARTBEAT_MS);
await new Checker(config, report).checkAll();
