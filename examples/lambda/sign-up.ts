import { connectAws } from 'headrace/aws';
import { signUps } from './topics.ts';

// Outside the handler, so that invocations share its connections.
const producer = connectAws().producer({ topic: signUps });

export async function handler({ email }: { email: string }): Promise<void> {
  await producer.send({ json: { email } });
}
