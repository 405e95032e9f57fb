// Which folder may import which. `npm run lint` checks it, type imports included. See CONTRIBUTING.md.

/** The layers of shared/, lowest first. A folder may import only itself and the rows above it. */
const layers = [
  ['lib', 'contract'],
  ['model'],
  ['storage'],
  ['context'],
  ['catalog'],
  ['effects', 'jobs'],
  ['access', 'audit'],
  ['wakeups'],
  ['log', 'members'],
  ['delivery'],
  ['admin'],
  ['dead-letters', 'monitoring', 'alerts'],
  ['publish'],
  ['search', 'maintenance', 'sqs', 'crons'],
  ['push', 'sources'],
];

const inShared = (folders) => `^shared/(${folders.join('|')})/`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const npm = (...names) => `(^|/)node_modules/(${names.join('|')})/`;
const PACKAGES = '(^|/)node_modules/';

module.exports = {
  forbidden: [
    ...layers.flatMap((row, index) =>
      row.map((folder) =>
        rule(
          `layer-${folder}`,
          { path: inShared([folder]) },
          { path: '^shared/', pathNot: inShared([folder, ...layers.slice(0, index).flat()]) },
        ),
      ),
    ),
    rule('shared-file-in-no-layer', {}, { path: '^shared/', pathNot: inShared(layers.flat()) }),
    rule('unresolved', {}, { couldNotResolve: true, pathNot: '^aws-lambda$' }),

    // infra → functions → shared, and client → shared/contract. The rule for web/ is in biome.json, which can parse JSX.
    rule('shared', { path: '^shared/' }, { path: '^(functions|infra|client|web|test)/' }),
    rule(
      'functions',
      { path: '^functions/' },
      { path: ['^(infra|client|web|test)/', npm('aws-cdk-lib', 'constructs')] },
    ),
    rule('infra', { path: '^infra/' }, { path: '^(client|web|test)/', pathNot: '^client/sync/' }),
    rule(
      'client',
      { path: '^client/' },
      {
        path: '^(shared|functions|infra|web|test)/',
        pathNot: ['^shared/contract/', '^shared/lib/deep-equal', '^infra/local/'],
      },
    ),
    rule(
      'local-runtime-in-client',
      { path: '^client/', pathNot: '^client/(testing|cli/commands/dev)\\.ts$' },
      { path: '^infra/local/' },
    ),
    rule(
      'aws-signer-loaded-eagerly',
      { path: '^client/', pathNot: '^client/aws\\.ts$' },
      { path: '^client/aws(-signer)?\\.ts$', dynamic: false },
    ),
    rule('local-runtime-loaded-eagerly', { path: '^client/' }, { path: '^infra/local/', dynamic: false }),

    // Only storage/ knows DynamoDB's keys and expressions, and endpoints reach storage through shared/.
    rule(
      'storage-internals',
      { path: '^(shared|functions)/', pathNot: '^shared/storage/' },
      { path: '^shared/storage/(table|expression)\\.ts$' },
    ),
    rule(
      'storage-in-endpoints',
      { path: '^functions/(endpoints/|provision/|(publish|pull|ack|admin)\\.ts$)' },
      { path: '^shared/storage/' },
    ),

    // Packages. The SDK and the portal load the contract, and every Lambda bundle loads much of shared/.
    rule('contract-packages', { path: '^shared/contract/' }, { pathNot: ['^shared/', npm('zod')] }),
    rule(
      'shared-packages',
      { path: '^shared/', pathNot: '^shared/storage/' },
      { path: [PACKAGES, '^aws-lambda$'], pathNot: npm('zod', 'lru-cache', 'aws-jwt-verify', '@smithy', 'croner') },
    ),
    rule(
      'storage-packages',
      { path: '^shared/storage/' },
      { path: [PACKAGES, '^aws-lambda$'], pathNot: npm('zod', '@aws-sdk/client-(dynamodb|s3)', '@smithy') },
    ),
    rule(
      'client-packages',
      { path: '^client/', pathNot: '^client/aws-signer\\.ts$' },
      {
        path: PACKAGES,
        pathNot: npm(
          '@opentelemetry/api',
          'zod',
          'commander',
          'yaml',
          'oauth4webapi',
          '@exodus/bytes',
          'https-proxy-agent',
          'ws',
          'proxy-from-env',
        ),
      },
    ),
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
