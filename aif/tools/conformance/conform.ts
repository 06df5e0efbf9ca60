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

export const DEFAULT_TIMEOUT_MS = 20_000;
const STDERR_TAIL_LENGTH = 1500;

export interface ConformOptions {
  /** Values of the AIM's parameters. */
  set?: Record<string, ParameterValue>;
  /** As for a run. */
  bus?: string;
  /** How long the AIM may take to get ready, and over any one sample. */
  timeoutMs?: number;
  /** Takes each outcome as soon as it is known. */
  onCheck?: (outcome: CheckOutcome) => void;
  /** Ends the checks early, and fails the one under way. */
  signal?: AbortSignal;
}

export interface ConformanceReport {
  descriptor: string;
  /** Whether no check failed. */
  ok: boolean;
  checks: CheckOutcome[];
  /** What the descriptor and the AIM's logs warn of. */
  warnings: string[];
}

/** Throws for what the caller got wrong, as opposed to the implementation. */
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

function checkMetadata(config: CheckerConfig, report: (report: CheckerMessage) => void): boolean {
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

/** Runs the checker until its last outcome. If it does not get that far, this says why. */
async function runChecker(
  config: CheckerConfig,
  report: (report: CheckerMessage) => void,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const { mark, timeoutMs } = config;
  const children = new ChildProcesses();
  const args = [packagePath('dist/aif/tools/conformance/checker-main.js'), JSON.stringify(config)];
  const child = children.spawn(process.execPath, args, { ...process.env, [MARK_VARIABLE]: mark });
  let stderrTail = '';
  let watchdog: NodeJS.Timeout | undefined;
  /** Counted from its first note, since no AIM's code runs before. */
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
      if (silentMs !== undefined && (silentMs += HEARTBEAT_MS) > timeoutMs + HEARTBEAT_MS)
        resolve(`it blocked its process for ${timeoutMs / 1000} s. Look for a loop that never ends.`);
    }, HEARTBEAT_MS);
    void child.ended.then((reason) =>
      resolve(
        `its process ${reason}. Look for a call of process.exit, or a crash.${stderrTail && ` Its last output:\n${stderrTail.trim()}`}`,
      ),
    );
  });
  clearInterval(watchdog);
  await children.close();
  killMarked(mark);
  return failure;
}

/**
 * Checks an implementation against its metadata and the protocol: a folder, a descriptor, or the name of an installed
 * or built-in AIM or of a package. It throws an `InputError` only if there is none such, or an option is wrong.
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
    const failure = checkMetadata(config, report) && (await runChecker(config, report, options.signal));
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
