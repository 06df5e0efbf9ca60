#!/usr/bin/env node
import type { Command } from 'commander';
import { runProgram } from '../aif/cli/program.js';

/** Each container runs one of these two commands, so they start without loading the others. */
const CONTAINER_COMMANDS = ['worker', 'health'];

async function loadCommands(name = ''): Promise<Command[]> {
  if (!CONTAINER_COMMANDS.includes(name)) return (await import('./commands.js')).commands;
  const [{ workerCommand }, { healthCommand }] = await Promise.all([
    import('../aif/cli/running/worker.js'),
    import('../aif/cli/running/health.js'),
  ]);
  return [workerCommand(), healthCommand()];
}

await runProgram(process.argv, await loadCommands(process.argv[2]));
