import { InputError } from '../platform/errors.js';
import { decodeText } from '../platform/json/parse.js';
import type { Resource } from './access.js';

const TOKEN = /^[!-~]{16,1024}$/;

/** Reads the secret that clients must present to a server of ours from its file. */
export async function readToken(file: Resource): Promise<string> {
  const token = decodeText(await file.read()).trim();
  if (TOKEN.test(token)) return token;
  throw new InputError(
    `${file.name}: a token is 16 to 1,024 ASCII characters with no space. Make one with "openssl rand -hex 16".`,
  );
}
