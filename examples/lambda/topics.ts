import { defineTopic } from 'headrace';
import * as z from 'zod';

export const signUps = defineTopic('sign-ups', z.object({ email: z.email() }));
