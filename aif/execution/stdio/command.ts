import { extname } from 'node:path';
import type { Program } from '../../metadata/graph.js';

export const HOW_TO_GET_PYTHON = 'Install Python 3, or set AIF_PYTHON to its executable.';

export function pythonExecutable(): string {
  return process.env['AIF_PYTHON'] || (process.platform === 'win32' ? 'python' : 'python3');
}

/** These are set for every program, since a script or a binary may start Python too. */
const PYTHON_SETTINGS = {
  PYTHONUNBUFFERED: '1',
  PYTHONIOENCODING: 'utf-8',
  // An installed folder is pinned by hash, and __pycache__ would change it.
  PYTHONDONTWRITEBYTECODE: '1',
};

export interface Command {
  executable: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** What to do if it cannot be started. */
  remedy: string;
}

export function commandFor({ file, args }: Program): Command {
  const env = { ...process.env, ...PYTHON_SETTINGS };
  if (extname(file).toLowerCase() === '.py') {
    return { executable: pythonExecutable(), args: [file, ...args], env, remedy: HOW_TO_GET_PYTHON };
  }
  const remedy =
    'It needs its execute bit (chmod +x). A script also needs a first line of #! and an interpreter that is installed, with no CR after it.';
  return { executable: file, args, env, remedy };
}
