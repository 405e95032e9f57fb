import { lambdaHandler } from 'headrace';
import { signUps } from './topics.ts';

export const handler = lambdaHandler((message) => sendWelcome(message.data.email), { topics: [signUps] });

/** Stands in for your mail service. */
async function sendWelcome(email: string): Promise<void> {
  if (email.endsWith('.invalid')) throw new Error('The mail server is unreachable');
  console.log(`Welcomed ${email}`);
}
