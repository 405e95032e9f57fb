# LocalStack, for `npm run localstack:up`. See docs/guides/emulators.md.
name: headrace
services:
  localstack:
    image: localstack/localstack:2026.08.3
    ports:
      - 127.0.0.1:4566:4566
    environment:
      LOCALSTACK_AUTH_TOKEN: ${LOCALSTACK_AUTH_TOKEN:-}
      # The stack asks for arm64, which other machines would have to emulate. The bundles are plain JavaScript.
      LAMBDA_IGNORE_ARCHITECTURE: "1"
    volumes:
      # LocalStack runs each function in a container of its own.
      - /var/run/docker.sock:/var/run/docker.sock
