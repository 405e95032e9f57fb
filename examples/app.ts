// One deployment, shared by the examples that have a stack: npx cdk synth --app 'npx tsx examples/app.ts'
import { App } from 'aws-cdk-lib';
import { HeadraceStack } from 'headrace/cdk';
import { InvoicesStack } from './ecs/stack.ts';
import { SignUpsStack } from './lambda/stack.ts';
import { OutboxStack } from './outbox/stack.ts';

const app = new App();
const { headrace } = new HeadraceStack(app, 'Examples', { stage: 'dev' });

new SignUpsStack(app, 'SignUps', headrace);
new InvoicesStack(app, 'Invoices', headrace);
new OutboxStack(app, 'Outbox', headrace);
