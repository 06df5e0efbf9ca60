import { pathToFileURL } from 'node:url';
import { commitCopy, describeInstall } from './support.js';

let repository;
describeInstall(async () => `git+${pathToFileURL(await (repository ??= commitCopy())).href}`);
