// The service that drill.sh breaks. Its release "bad" fails on refunds, and drops the cents of other payments.
import { connectAws } from 'headrace/aws';

const isBad = process.argv[2] === 'bad';

await connectAws().consume(
  'ledger',
  (message) => {
    const { id, amount } = message.json<{ id: number; amount: number }>();
    if (isBad && amount < 0) throw new Error(`Payment ${id} has a negative amount`);
    console.log(`Booked payment ${id}: ${isBad ? Math.trunc(amount) : amount}`);
  },
  { stopWhenIdle: true },
);
