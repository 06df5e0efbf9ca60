import { readFile, stat } from 'node:fs/promises';
import { describeFileError, InputError } from '../../platform/errors.js';
import { decodeText } from '../../platform/json/parse.js';

export type Credentials =
  | { user: string; password: string }
  | { token: string }
  /** An NKey's seed, with the JWT of a `.creds` file if there is one. */
  | { seed: string; jwt?: string };

/** A broker's URL and credentials. It holds secrets, so never put it in a log, an argument or the environment. */
export interface BusAddress {
  /** One or more URLs, joined by commas. */
  url: string;
  credentials?: Credentials;
  /** PEM text. */
  tls?: { ca?: string; cert?: string; key?: string };
}

/** The paths of the files that give access to a broker. Each defaults to its environment variable. */
export interface BusFiles {
  /** A NATS `.creds` file, an NKey's seed, a token, or `USER:PASSWORD`. `AIF_BUS_CREDS`. */
  creds?: string;
  /** The authority that signed the broker's certificate. `AIF_BUS_TLS_CA`. */
  tlsCa?: string;
  /** Our own certificate and its key. `AIF_BUS_TLS_CERT` and `AIF_BUS_TLS_KEY`. */
  tlsCert?: string;
  tlsKey?: string;
}

const MAX_FILE_BYTES = 1024 * 1024;
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]+$/;
const SEED = /^SU[A-Z2-7]{56}$/;

export function isBusUrl(text: string): boolean {
  return text.split(',').every((url) => /^(nats|tls):\/\//.test(url.trim()) && URL.canParse(url.trim()));
}

export function withoutPassword(text: string): string {
  return text.replace(/(^|,|\/\/)[^/,]*@/g, '$1');
}

export function hostsOf({ url }: BusAddress): string {
  return url
    .split(',')
    .map((each) => new URL(each).host)
    .join(', ');
}

/** Parses a credentials file. The text is secret, so no error message quotes it. */
export function parseCredentials(file: string, text: string): Credentials {
  const lines = text.split(/[\r\n]+/).flatMap((line) => line.trim() || []);
  const seed = lines.find((line) => SEED.test(line));
  const jwt = lines.find((line) => JWT.test(line));
  if (seed) return { seed, jwt };
  const [line] = lines;
  if (line === undefined || lines.length > 1) {
    let problem = `has ${lines.length} lines`;
    if (line === undefined) problem = 'is empty';
    else if (jwt) problem = 'has a JWT and no seed';
    throw new InputError(
      `${file}: ${problem}. Give a NATS .creds file, or one line: a seed, a token, or USER:PASSWORD.`,
    );
  }
  const colon = line.indexOf(':');
  return colon < 0 ? { token: line } : { user: line.slice(0, colon), password: line.slice(colon + 1) };
}

async function readText(file: string): Promise<string> {
  try {
    if ((await stat(file)).size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES} bytes long`);
    return decodeText(await readFile(file));
  } catch (cause) {
    throw new InputError(`${file}: ${describeFileError(cause)}.`, { cause });
  }
}

async function readPem(file: string | undefined): Promise<string | undefined> {
  const text = file && (await readText(file));
  if (file && !text?.includes('-----BEGIN '))
    throw new InputError(`${file}: is not in PEM form. Convert it with "openssl x509" or "openssl pkey".`);
  return text || undefined;
}

/** Reads the credential and TLS files. A password in the URL is moved from the URL to `credentials`. */
export async function readBusAddress(given: string, files: BusFiles, env = process.env): Promise<BusAddress> {
  const { creds = env['AIF_BUS_CREDS'], tlsCa = env['AIF_BUS_TLS_CA'] } = files;
  const { tlsCert = env['AIF_BUS_TLS_CERT'], tlsKey = env['AIF_BUS_TLS_KEY'] } = files;
  if (!tlsCert !== !tlsKey) throw new InputError('--tls-cert and --tls-key go together. Give both.');
  const urls = given.split(',').map((url) => url.trim());
  const { username, password } = new URL(urls[0]!);
  const urlCredentials = username && decodeURIComponent(password ? `${username}:${password}` : username);
  const text = creds ? await readText(creds) : urlCredentials || undefined;
  const [ca, cert, key] = await Promise.all([tlsCa, tlsCert, tlsKey].map(readPem));
  const usesTls = ca ?? cert ?? urls.some((url) => url.startsWith('tls:'));
  return {
    url: withoutPassword(urls.join()),
    credentials: text === undefined ? undefined : parseCredentials(creds ?? '--bus', text),
    tls: usesTls ? { ca, cert, key } : undefined,
  };
}
