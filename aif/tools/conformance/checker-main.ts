// The process in which the checks run, so that no AIM can hang or end the caller, even on the inline bus.
import { HEARTBEAT_MS } from '../../execution/protocol.js';
import { Checker, type Note } from './checker.js';
import type { Assignment } from './subject.js';

const assignment = JSON.parse(process.argv[2]!) as Assignment;

/** An inline AIM shares our standard output, and may have left half a line there. */
function tell(note: Note): void {
  process.stdout.write(`\n${assignment.mark}${JSON.stringify(note)}\n`);
}

tell({});
setInterval(() => tell({}), HEARTBEAT_MS);
await new Checker(assignment, tell).checkAll();
