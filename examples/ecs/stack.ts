import { join } from 'node:path';
import { Duration, Stack } from 'aws-cdk-lib';
import { Repository } from 'aws-cdk-lib/aws-ecr';
import { Cluster, ContainerImage, FargateService, FargateTaskDefinition, LogDrivers } from 'aws-cdk-lib/aws-ecs';
import type { Construct } from 'constructs';
import { type Headrace, HeadraceDocument } from 'headrace/cdk';

export class InvoicesStack extends Stack {
  constructor(scope: Construct, id: string, headrace: Headrace) {
    super(scope, id);
    const document = join(import.meta.dirname, 'queue.yaml');
    const renderer = new HeadraceDocument(this, 'Queue', { headrace, document }).group('renderer');

    const taskDefinition = new FargateTaskDefinition(this, 'Task');
    taskDefinition.addContainer('Worker', {
      image: ContainerImage.fromEcrRepository(Repository.fromRepositoryName(this, 'Images', 'renderer')),
      environment: { HEADRACE_URL: headrace.url },
      stopTimeout: Duration.seconds(120),
      logging: LogDrivers.awsLogs({ streamPrefix: 'renderer' }),
    });
    renderer.grantConsume(taskDefinition.taskRole);

    // Without a `vpc`, the cluster creates one, with NAT gateways that are billed by the hour.
    const cluster = new Cluster(this, 'Cluster');
    const service = new FargateService(this, 'Service', {
      cluster,
      taskDefinition,
      minHealthyPercent: 100,
      circuitBreaker: { rollback: true },
    });
    // A worker exits if its group does not exist yet.
    service.node.addDependency(renderer);

    service.autoScaleTaskCount({ minCapacity: 1, maxCapacity: 20 }).scaleOnMetric('Lag', {
      metric: renderer.metricLag(),
      evaluationPeriods: 2,
      scalingSteps: [
        { upper: 100, change: -1 },
        { lower: 1000, change: +1 },
        { lower: 10_000, change: +4 },
      ],
    });
    renderer.metricDeadLetters().createAlarm(this, 'DeadLetters', { threshold: 1, evaluationPeriods: 1 });
  }
}
