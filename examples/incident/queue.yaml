version: 1
topics:
  - name: payments
groups:
  - name: ledger
    subscriptions:
      - { topic: payments, maxAttempts: 2, retryDelaySeconds: 0 }
