import { readFileSync } from 'node:fs';
import { afterAll } from '@jest/globals';
import { App, Validations } from 'aws-cdk-lib';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { CloudAssembly } from 'aws-cdk-lib/cx-api';
import { AwsSolutionsChecks } from 'cdk-nag';
import type { Construct } from 'constructs';

const { context } = JSON.parse(readFileSync('cdk.json', 'utf8'));

// The CDK removes them when the process exits, which a test's sandbox never sees.
afterAll(() => CloudAssembly.cleanupTemporaryDirectories());

/** An app with this repository's context. Synthesising one that is `checked` fails on any finding, as `cdk synth` does. */
export function newApp({ checked = false, outdir = undefined as string | undefined } = {}) {
  const app = new App({
    outdir,
    stackTraces: false,
    context: { ...context, '@aws-cdk/core:validateAgainstDefaultRules': checked },
  });
  if (checked) Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  return app;
}

/** A function of the team's own, which accepts whatever it is given. */
export function teamFunction(scope: Construct, id: string) {
  const code = Code.fromInline('exports.handler = async () => ({});');
  return new LambdaFunction(scope, id, { runtime: Runtime.NODEJS_24_X, handler: 'index.handler', code });
}
