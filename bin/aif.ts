#!/usr/bin/env node
import { main } from '../aif/cli/main.js';

await main(process.argv, { commands: [], checks: [], presenters: {} });
