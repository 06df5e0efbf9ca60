// Installs the package as its users do, on each of these releases of Node, or on those that AIF_NODE_RELEASES lists.
import { dirname } from 'node:path';
import { fromConda } from './conda.js';
import { runJest } from './jest.js';

const RELEASES = process.env.AIF_NODE_RELEASES?.split(',') ?? ['20', '24', '26'];

const folderOf = (release) =>
  process.versions.node.startsWith(`${release}.`)
    ? dirname(process.execPath)
    : fromConda(`node-${release}`, 'node', [`nodejs=${release}`]);

const currentRelease = process.versions.node.split('.')[0];
const releases = new Set(process.env.AIF_NODE_RELEASES ? RELEASES : [...RELEASES, currentRelease]);
const nodes = [...releases].map((release) => ({ release, folder: folderOf(release) }));
// Unlike other tests, these reach the npm registry.
const { NODE_EXTRA_CA_CERTS } = process.env;
runJest({ NODE_EXTRA_CA_CERTS, AIF_TEST_KIND: 'install', AIF_TEST_NODES: JSON.stringify(nodes) });
