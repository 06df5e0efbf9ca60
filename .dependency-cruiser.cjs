const OURS = '^(aif|aims|bench|bin|games|netcode|spg|web)/';

/** Modules under `from` may import, of our own code, only `allowed`. */
function only(name, from, allowed) {
  return { name, severity: 'error', from: { path: from }, to: { path: OURS, pathNot: allowed } };
}

/** Each folder or file of `root` may import only those that stand before it. One that is not listed is an error. */
function layers(root, names) {
  const anyOf = (list) => `^${root}/(${list.join('|')})(/|\\.ts$)`;
  const upward = names.map((name, at) => ({
    name: `${root}-${name}-imports-only-lower-layers`,
    severity: 'error',
    from: { path: anyOf([name]) },
    to: { path: `^${root}/`, pathNot: anyOf(names.slice(0, at + 1)) },
  }));
  const unlisted = { path: `^${root}/`, pathNot: anyOf(names) };
  return [...upward, { name: `${root}-has-only-listed-layers`, severity: 'error', from: unlisted, to: {} }];
}

module.exports = {
  forbidden: [
    ...layers('aif', [
      'platform',
      'communication',
      'store',
      'metadata',
      'access',
      'storage',
      'execution',
      'control',
      'tools',
      'controller',
      'cli',
      'sdk',
      'index',
    ]),
    ...layers('spg', [
      'wording',
      'statistics',
      'text-stream',
      'game',
      'recordings',
      'twin',
      'evaluation',
      'anticheat',
      'train-model',
      'lazy',
      'sidecar',
      'predictor',
      'server',
      'client',
      'sync',
      'cli',
      'index',
    ]),
    only('runtime-knows-no-games', '^aif/', '^aif/'),
    only('netcode-stands-alone', '^netcode/', '^netcode/'),
    only('spg-uses-netcode-and-sdk', '^spg/', '^(spg|netcode|aif/sdk)/'),
    only('games-use-spg', '^games/', '^(games|spg)/'),
    // $1 is the AIM's own folder. It gets the SDK that a third party gets, and no other AIM.
    only('aims-use-the-public-sdk', '^aims/([^/]+)/', '^(aims/$1/|spg/|netcode/|games/|aif/sdk/index\\.ts$)'),
    {
      name: 'games-and-netcode-run-in-a-browser',
      severity: 'error',
      from: { path: '^(games|netcode)/' },
      to: { reachable: true, pathNot: '^(games|netcode|spg|schemas)/' },
    },
    {
      name: 'pages-load-only-what-is-served',
      severity: 'error',
      from: { path: '^web/player/' },
      to: { reachable: true, pathNot: '^(games|netcode|spg|schemas|web)/' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default'],
    },
  },
};
