#!/usr/bin/env node
// The entry point, where SPG's commands are added to the runtime's.
import { main } from '../aif/cli/main.js';
import { CHECKS } from '../spg/cli/checks.js';
import { trainCommand } from '../spg/cli/train.js';
import { PRESENTERS } from '../spg/messages/records.js';

await main(process.argv, { commands: [trainCommand()], checks: CHECKS, presenters: PRESENTERS });
