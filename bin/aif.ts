#!/usr/bin/env node
// The entry point. Each container runs one of these two, so they load nothing of the rest.
if (['worker', 'health'].includes(process.argv[2] ?? '')) {
  const [{ runProgram }, { workerCommand }, { healthCommand }] = await Promise.all([
    import('../aif/cli/program.js'),
    import('../aif/cli/running/worker.js'),
    import('../aif/cli/running/health.js'),
  ]);
  await runProgram(process.argv, [workerCommand(), healthCommand()]);
} else {
  await import('./commands.js');
}
