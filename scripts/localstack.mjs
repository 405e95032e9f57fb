// node scripts/localstack.mjs deploy | test | sources | destroy, against the LocalStack or MiniStack at LOCALSTACK_URL.
// It never calls AWS.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

process.chdir(resolve(import.meta.dirname, '..'));
const HOME = '.cache/localstack';
const endpoint = new URL(process.env.LOCALSTACK_URL ?? 'http://127.0.0.1:4566').origin;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('AWS_'))),
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ENDPOINT_URL: endpoint,
  AWS_ENDPOINT_URL_S3: endpoint,
  AWS_ENVAR_ALLOWLIST: 'AWS_EC2_METADATA_DISABLED',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  // The CDK remembers an account for each access key, and other emulators give this key another.
  CDK_HOME: resolve(HOME),
};

function fail(message, status = 1) {
  console.error(message);
  process.exit(status);
}

function run(program, args, more) {
  const { status } = spawnSync(process.execPath, [program, ...args], { stdio: 'inherit', env: { ...env, ...more } });
  if (status !== 0) process.exit(status ?? 1);
}

function cdklocal(...args) {
  run('node_modules/aws-cdk-local/bin/cdklocal', args);
}

/** Synthesises an app once, and returns the arguments that make the CDK use the result. */
function synth(name, file, context) {
  const folder = `${HOME}/${name}.out`;
  const flags = context.flatMap((each) => ['--context', each]);
  cdklocal('synth', '--quiet', '--app', `node scripts/run.mjs ${file}`, '--output', folder, ...flags);
  return ['--app', folder];
}

function synthQueue() {
  run('scripts/build.mjs', ['functions']);
  // What cdk.json says is about AWS, so it is set aside.
  return synth('Headrace', 'infra/app.ts', ['headrace={}', 'stage=dev', 'platform=localstack']);
}

function deploy(name, app) {
  cdklocal('deploy', '--all', ...app, '--require-approval', 'never', '--outputs-file', `${HOME}/${name}.json`);
}

function outputsOf(name) {
  return JSON.parse(readFileSync(`${HOME}/${name}.json`, 'utf8'))[name];
}

async function rootKey(SecretId) {
  const response = await fetch(endpoint, {
    method: 'POST',
    headers: {
      // An emulator reads the service and the region from the signature, and does not check it.
      authorization:
        'AWS4-HMAC-SHA256 Credential=test/20300101/us-east-1/secretsmanager/aws4_request, SignedHeaders=host, Signature=0',
      'content-type': 'application/x-amz-json-1.1',
      'x-amz-target': 'secretsmanager.GetSecretValue',
    },
    body: JSON.stringify({ SecretId }),
  });
  if (!response.ok) fail(`The root key cannot be read (${response.status}). Deploy again.`);
  return (await response.json()).SecretString;
}

/** MiniStack gives function URLs AWS's own names, which must never be called. */
function isMiniStack({ ApiUrl }) {
  return ApiUrl.endsWith('.on.aws');
}

/** MiniStack serves a function URL by path, or by its name under any other domain. */
function addresses({ ApiUrl, SqsUrl }) {
  if (!isMiniStack({ ApiUrl })) return { HEADRACE_URL: ApiUrl, HEADRACE_SQS_URL: SqsUrl };
  const sqs = new URL(endpoint);
  // By name, since an SQS client signs the path, which MiniStack would then shorten.
  sqs.hostname = new URL(SqsUrl).hostname.replace(/on\.aws$/, 'localhost');
  const [id] = new URL(ApiUrl).hostname.split('.');
  return { HEADRACE_URL: `${endpoint}/_aws/lambda-url/${id}`, HEADRACE_SQS_URL: sqs.origin };
}

/** The variables that name the deployed queue. An emulator may report a custom resource that it never ran. */
async function target() {
  const outputs = outputsOf('Headrace');
  const variables = { ...addresses(outputs), HEADRACE_KEY: await rootKey(outputs.RootKeySecretArn) };
  const headers = { authorization: `Bearer ${variables.HEADRACE_KEY}` };
  const { ok, status } = await fetch(`${variables.HEADRACE_URL}/v1/topics`, { headers });
  if (status === 401)
    fail('The API refuses the root key. A custom resource installs it: check that your emulator and plan run those.');
  if (!ok) fail(`The API answered ${status} to the root key. See the emulator's log.`);
  return variables;
}

const commands = {
  async deploy() {
    const app = synthQueue();
    cdklocal('bootstrap', ...app);
    deploy('Headrace', app);
    for (const [name, value] of Object.entries(await target()))
      console.log(`export ${name}='${value.replaceAll("'", "'\\''")}'`);
  },
  async test() {
    run('scripts/test-deployed.mjs', process.argv.slice(3), await target());
  },
  async sources() {
    const variables = await target();
    const attributes = `attributes=${outputsOf('Headrace').Attributes}`;
    deploy('Sources', synth('Sources', 'test/emulator/sources-app.ts', [attributes]));
    const HEADRACE_SOURCES = JSON.stringify(outputsOf('Sources'));
    run('scripts/run.mjs', ['test/emulator/main.ts'], { ...variables, HEADRACE_SOURCES });
  },
  destroy: () => cdklocal('destroy', '--all', '--force', ...synthQueue()),
};

if (!Object.hasOwn(commands, process.argv[2])) fail(`Give one of: ${Object.keys(commands).join(', ')}.`, 2);
await fetch(`${endpoint}/_localstack/health`).catch(() =>
  fail(`No emulator answers at ${endpoint}. Start one, as docs/guides/emulators.md says.`),
);
await commands[process.argv[2]]();
