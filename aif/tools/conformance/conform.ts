import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { checkBusChoice } from '../../control/broker/transport.js';
import { ChildProcesses } from '../../execution/launchers/child-processes.js';
import { HEARTBEAT_MS } from '../../execution/protocol.js';
import { isDescriptor, Locator } from '../../metadata/descriptors/locate.js';
import { displayPath } from '../../metadata/findings.js';
import type { ParameterValue } from '../../metadata/graph.js';
import { validateWorkflow } from '../../metadata/load-workflow.js';
import { implementationFile } from '../../metadata/overrides/load-implementation.js';
import { InputError, isInputError, messageOf } from '../../platform/errors.js';
import { packagePath } from '../../platform/paths.js';
import { type CheckerConfig, loadAimUnderTest } from './aim-under-test.js';
import type { CheckerMessage } from './checker.js';
import { killMarked, MARK_VARIABLE } from './leaked-processes.js';
import { CHECK_NAMES, type CheckOutcome } from './outcome.js';

const DEFAULT_TIMEOUT_MS = 20_000;
const STDERR_TAIL_LENGTH = 1500;

export interface ConformOptions {
  /** Values of the AIM's parameters. */
  set?: Record<string, ParameterValue>;
  /** The bus to use, with the same choices as for a run. */
  bus?: string;
  /** How long the AIM may take to start, and to handle any one sample. */
  timeoutMs?: number;
  /** Called with each outcome as soon as it is known. */
  onCheck?: (outcome: CheckOutcome) => void;
  /** Ends the checks early, and fails the one under way. */
  signal?: AbortSignal;
}

export interface ConformanceReport {
  descriptor: string;
  /** Whether no check failed. */
  ok: boolean;
  checks: CheckOutcome[];
  /** The warnings from the descriptor and from the AIM's log. */
  warnings: string[];
}

/** Throws for the caller's mistakes. Those of the implementation are left for the checks to report. */
function findDescriptor(implementation: string, set: CheckerConfig['set']): string {
  const file = implementationFile(implementation, undefined, process.cwd(), new Locator(process.cwd()));
  if (!isDescriptor(file))
    throw new InputError(
      `${displayPath(file)}: is code with no metadata to check it against. Give its aim.json.`,
    );
  const badSetting = validateWorkflow(file, { set }).errors.find(({ path }) => path.startsWith('--set'));
  if (badSetting) throw new InputError(`${badSetting.path}: ${badSetting.message}`);
  return file;
}

type Reporter = (message: CheckerMessage) => void;

/** Reports the first check, which needs no process, and returns whether it passed. */
function checkMetadata(config: CheckerConfig, report: Reporter): boolean {
  try {
    const { graph, warnings } = loadAimUnderTest(config);
    for (const warning of warnings) report({ warning });
    const names = (ports: { name: string }[]): string =>
      ports.map(({ name }) => name).join(', ') || 'nothing';
    const detail = `it takes ${names(graph.inputs)}, and gives ${names(graph.outputs)}`;
    report({ outcome: { name: 'metadata', status: 'passed', detail } });
    return true;
  } catch (error) {
    if (!isInputError(error)) throw error;
    report({ outcome: { name: 'metadata', status: 'failed', detail: messageOf(error) } });
    return false;
  }
}

/** Runs the checker process until its last outcome. If the process does not get that far, this returns the reason. */
async function runChecker(
  config: CheckerConfig,
  report: Reporter,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const { mark, timeoutMs } = config;
  const children = new ChildProcesses();
  const args = [packagePath('dist/aif/tools/conformance/checker-main.js'), JSON.stringify(config)];
  const child = children.spawn(process.execPath, args, { ...process.env, [MARK_VARIABLE]: mark });
  let stderrTail = '';
  let watchdog: NodeJS.Timeout | undefined;
  /** The watchdog starts at the checker's first message, since no code of the AIM runs before that. */
  let silentMs: number | undefined;
  const failure = await new Promise<string | undefined>((resolve) => {
    child.process.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (stderrTail = (stderrTail + text).slice(-STDERR_TAIL_LENGTH)));
    createInterface({ input: child.process.stdout }).on('line', (line) => {
      if (!line.startsWith(mark)) return;
      const message = JSON.parse(line.slice(mark.length)) as CheckerMessage;
      silentMs = 0;
      report(message);
      if (message.outcome?.name === CHECK_NAMES.at(-1)) resolve(undefined);
    });
    watchdog = setInterval(() => {
      if (signal?.aborted) resolve('the check was interrupted');
      if (silentMs === undefined) return;
      silentMs += HEARTBEAT_MS;
      if (silentMs > timeoutMs + HEARTBEAT_MS)
        resolve(`it blocked its process for ${timeoutMs / 1000} s. Look for a loop that never ends.`);
    }, HEARTBEAT_MS);
    void child.ended.then((reason) => {
      const lastOutput = stderrTail && ` Its last output:\n${stderrTail.trim()}`;
      resolve(`its process ${reason}. Look for a call of process.exit, or a crash.${lastOutput}`);
    });
  });
  clearInterval(watchdog);
  await children.close();
  killMarked(mark);
  return failure;
}

/**
 * Checks an implementation against its metadata and the protocol. `implementation` is a folder, a descriptor, or the
 * name of an installed AIM, a built-in AIM or a package. A failed check is part of the report: this throws an
 * `InputError` only if the implementation cannot be found, or an option is wrong.
 */
export async function conform(
  implementation: string,
  options: ConformOptions = {},
): Promise<ConformanceReport> {
  const { set = {}, bus = 'auto', timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  checkBusChoice(bus);
  const descriptor = findDescriptor(implementation, set);
  const checks: CheckOutcome[] = [];
  const warnings = new Set<string>();
  const report = ({ outcome, warning }: CheckerMessage): void => {
    if (warning !== undefined) warnings.add(warning);
    if (!outcome) return;
    checks.push(outcome);
    options.onCheck?.(outcome);
  };
  const home = await mkdtemp(join(tmpdir(), 'aif-conform-'));
  try {
    const config = { descriptor, set, bus, timeoutMs, home, mark: randomUUID() };
    const isMetadataValid = checkMetadata(config, report);
    const failure = isMetadataValid ? await runChecker(config, report, options.signal) : undefined;
    const unfinished = CHECK_NAMES[checks.length];
    if (failure && unfinished) report({ outcome: { name: unfinished, status: 'failed', detail: failure } });
  } finally {
    await rm(home, { recursive: true, force: true });
  }
  const detail = `${checks.at(-1)!.name} failed`;
  for (const name of CHECK_NAMES.slice(checks.length))
    report({ outcome: { name, status: 'skipped', detail } });
  return {
    descriptor,
    ok: checks.every(({ status }) => status !== 'failed'),
    checks,
    warnings: [...warnings],
  };
}
