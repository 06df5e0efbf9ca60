// Runs the Twin composite as a workflow of its own, so that commands can try a replacement AI AIM on a recording.
import { InputError, suggest } from '../../aif/sdk/index.js';
import { openWorkflow, packagePath, RunError, type WorkflowRun } from '../../aif/sdk/tools.js';
import { AI_NAMES, type AiName } from '../game/columns.js';
import type { GSp, Scenes } from '../game/messages/wire.generated.js';
import type { BackendChoice } from './layers/backend.js';

export interface SwapOptions {
  /** An implementation for any of GSE-AI, PE-AI, BE-AI and RE-AI, as `aif run --swap` takes it. */
  swap?: Record<string, string>;
  /** Values for their parameters, as `PE-AI.NAME`. */
  set?: Record<string, string>;
}

/** A replacement AIM has crashed, or has given an answer that cannot be used. */
export class NoAnswer extends RunError {}

const WARNING_LOG_LEVEL = 40;

function parseAiName(pattern: string): AiName {
  const aimNames = AI_NAMES.map((name) => name.toUpperCase());
  const name = AI_NAMES[aimNames.indexOf(pattern.replace(/^Twin\//, ''))];
  if (name) return name;
  throw new InputError(`--swap ${pattern}: the twin has no such AI AIM. ${suggest(pattern, aimNames)}`);
}

/** The user gave the options and not the twin's workflow file, so an error in an option does not name that file. */
function rethrowWithoutWorkflowPath(error: unknown): never {
  if (!(error instanceof InputError)) throw error;
  throw new InputError(error.message.replace(/^.*?aim\.json: (?=--(?:swap|set) )/gm, ''), { cause: error });
}

/** A running twin in which at least one AI AIM is replaced. */
export class SwappedTwin {
  private requestCount = 0;
  private run!: WorkflowRun;
  private onAnswer = (_answer: GSp): void => {};

  private constructor(readonly swapped: AiName[]) {}

  /** Undefined if nothing is swapped. */
  static async start({
    model,
    backend = 'wasm',
    swap = {},
    set = {},
    onWarning,
  }: SwapOptions & {
    model: string;
    backend?: BackendChoice;
    onWarning?: (message: string) => void;
  }): Promise<SwappedTwin | undefined> {
    const swaps = Object.entries(swap).map(
      ([pattern, implementation]) => [parseAiName(pattern), implementation] as const,
    );
    if (swaps.length === 0) {
      if (Object.keys(set).length > 0)
        throw new InputError('--set: is for the parameters of an AIM that --swap names.');
      return undefined;
    }
    const twin = new SwappedTwin(swaps.map(([name]) => name));
    twin.run = await openWorkflow(packagePath('aims/twin/aim.json'), {
      swap: Object.fromEntries(swaps.map(([name, implementation]) => [name.toUpperCase(), implementation])),
      // A stepped clock stands still while any AIM works, so the second GSE waits for a slow one and not for a dead one.
      set: { ...set, model, backend, clock: 'stepped' },
      // The built-in AIMs share one worker, and each replacement gets its own.
      place: { '*': 'twin', ...Object.fromEntries(swaps.map(([name]) => [name.toUpperCase(), ''])) },
      onOutput: (_port, answer) => twin.onAnswer(answer as GSp),
      onLog: ({ level, aim, msg }) => level >= WARNING_LOG_LEVEL && onWarning?.(`${aim ?? 'twin'}: ${msg}`),
    }).catch(rethrowWithoutWorkflowPath);
    if (await twin.run.start()) return twin;
    const { error } = await twin.run.result;
    throw error?.isInputError
      ? new InputError(error.message)
      : new NoAnswer(error?.message ?? 'the twin did not start');
  }

  /** Takes one request at a time. It throws `NoAnswer` where the second GSE would fall back on a classic method. */
  readonly predict = async (scenes: Scenes): Promise<GSp> => {
    const id = String(++this.requestCount);
    const answered = new Promise<GSp>(
      (resolve) => (this.onAnswer = (answer) => answer.id === id && resolve(answer)),
    );
    await this.run.write('Scenes', { ...scenes, id, timeoutMs: 1 });
    const answer = await Promise.race([answered, this.run.result]);
    if ('status' in answer) throw new NoAnswer(answer.error?.message ?? 'the twin has stopped');
    if (answer.unanswered.length === 0) return answer;
    const names = answer.unanswered.map((name) => name.toUpperCase()).join(' and ');
    throw new NoAnswer(`${names} gave no answer that could be used. "aif conform" checks an AIM.`);
  };

  async close(): Promise<void> {
    await this.run.stop();
  }
}
