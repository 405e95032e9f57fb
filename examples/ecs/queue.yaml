version: 1
topics:
  - name: invoices
groups:
  - name: renderer
    subscriptions:
      - { topic: invoices, concurrency: 4, handlerTimeoutSeconds: 100 }
