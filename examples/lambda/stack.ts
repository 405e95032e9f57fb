import { join } from 'node:path';
import { Duration, Stack } from 'aws-cdk-lib';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import type { Construct } from 'constructs';
import { type Headrace, HeadraceDocument } from 'headrace/cdk';

const here = (file: string): string => join(import.meta.dirname, file);

export class SignUpsStack extends Stack {
  constructor(scope: Construct, id: string, headrace: Headrace) {
    super(scope, id);

    const props = { runtime: Runtime.NODEJS_24_X, timeout: Duration.seconds(15) };
    const signUp = new NodejsFunction(this, 'SignUp', { ...props, entry: here('sign-up.ts') });
    const welcome = new NodejsFunction(this, 'Welcome', { ...props, entry: here('welcome.ts') });

    const queue = new HeadraceDocument(this, 'Queue', {
      headrace,
      document: here('queue.yaml'),
      functions: { welcome },
    });
    queue.topic('sign-ups').grantPublish(signUp, { secret: false });
  }
}
