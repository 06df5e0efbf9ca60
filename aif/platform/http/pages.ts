// Our pages are plain ES modules, served from the package as it was built.
import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { extname } from 'node:path';
import { packagePath } from '../paths.js';

const TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
};

/** A page loads nothing from outside, runs no inline script, and cannot be framed. */
const HEADERS = {
  'Content-Security-Policy':
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-store',
};

/** No part of such a path can be "..". */
const PLAIN_PATH = /^(\/[\w-]+(\.[\w-]+)*)+$/;

/** The ending of `name` gives the type, and is plain text if unknown. */
export function beginResponse(response: ServerResponse, status: number, name: string): ServerResponse {
  const type = TYPES[extname(name)] ?? 'text/plain';
  return response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` });
}

export function respond(
  response: ServerResponse,
  status: number,
  name: string,
  body: string | Uint8Array,
): void {
  beginResponse(response, status, name).end(body);
}

/** Answers with the file of this package at `path`, such as `/web/player/main.js`, if it is inside one of `folders`. */
export async function servePackageFile(
  response: ServerResponse,
  path: string,
  folders: string[],
): Promise<void> {
  const isAllowed =
    PLAIN_PATH.test(path) &&
    extname(path) in TYPES &&
    folders.some((folder) => path.startsWith(`/${folder}/`));
  const root = /\.js(on)?$/.test(path) ? 'dist' : '';
  const body = isAllowed && (await readFile(packagePath(root, path)).catch(() => undefined));
  if (body) respond(response, 200, path, body);
  else respond(response, 404, '', 'There is no such page.\n');
}
