import { Button, type ButtonProps, Modal, Text } from '@mantine/core';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { announce } from './announce.tsx';
import { DialogContext, type DialogControl } from './dialog-context.ts';
import { TextField } from './fields.tsx';
import { Form } from './form.tsx';
import { words } from './strings.ts';

interface DialogProps {
  readonly title: string;
  readonly opened: boolean;
  readonly onClose: () => void;
  readonly size?: 'md' | 'lg' | 'xl';
  readonly children: ReactNode;
}

/** A stray click beside it does not throw away what was typed. */
export function Dialog({ title, children, size = 'lg', ...modal }: DialogProps): ReactNode {
  const [holds, setHolds] = useState(0);
  const opened = useRef(modal.opened);
  useLayoutEffect(() => {
    opened.current = modal.opened;
  });
  const [control] = useState<DialogControl>({
    hold: () => {
      setHolds((count) => count + 1);
      return () => setHolds((count) => count - 1);
    },
    isOpen: () => opened.current,
  });
  return (
    <Modal.Root
      {...modal}
      size={size}
      closeOnEscape={holds === 0}
      closeOnClickOutside={false}
      transitionProps={{ duration: 0 }}
    >
      <Modal.Overlay />
      <Modal.Content>
        <Modal.Header role="none">
          <Modal.Title fw={600}>{title}</Modal.Title>
          <Modal.CloseButton aria-label={words.close} disabled={holds > 0} />
        </Modal.Header>
        <Modal.Body>
          <DialogContext value={control}>{children}</DialogContext>
        </Modal.Body>
      </Modal.Content>
    </Modal.Root>
  );
}

interface DialogButtonProps extends Pick<DialogProps, 'size'> {
  readonly label: string;
  /** @default the label */
  readonly title?: string;
  readonly button?: ButtonProps;
  readonly children: (close: () => void) => ReactNode;
}

/** A button that opens a dialog, whose content starts again each time. */
export function DialogButton({ label, title = label, button, size, children }: DialogButtonProps): ReactNode {
  const [opened, setOpened] = useState(false);
  const close = (): void => setOpened(false);
  return (
    <>
      <Button variant="default" {...button} onClick={() => setOpened(true)}>
        {label}
      </Button>
      <Dialog title={title} size={size} opened={opened} onClose={close}>
        {opened && children(close)}
      </Dialog>
    </>
  );
}

interface ConfirmProps extends Pick<DialogButtonProps, 'label' | 'button'> {
  readonly title: string;
  /** What will happen, and what cannot be undone. */
  readonly consequence: ReactNode;
  /** The key stays the same when it is confirmed again after a failure. */
  readonly onConfirm: (idempotencyKey: string) => Promise<unknown>;
  /** Announced afterwards. */
  readonly done?: string;
  /** A name to be typed first, where much would be lost. */
  readonly typed?: string;
  /** @default true */
  readonly destructive?: boolean;
}

/** A button that says what will happen and asks first. */
export function Confirm({ title, button, ...form }: ConfirmProps): ReactNode {
  return (
    <DialogButton label={form.label} title={title} button={button} size="md">
      {(close) => <ConfirmForm {...form} close={close} />}
    </DialogButton>
  );
}

/** The content of `Confirm`, for a dialog that must read something before it can ask. */
export function ConfirmForm(props: Omit<ConfirmProps, 'title' | 'button'> & { close: () => void }): ReactNode {
  const { label, consequence, onConfirm, done, typed, destructive = true, close } = props;
  return (
    <Form
      initial={{ typed: '' }}
      submitLabel={label}
      destructive={destructive}
      ready={(values) => typed === undefined || values.typed.trim() === typed}
      onCancel={close}
      onSubmit={async (_values, _changes, idempotencyKey) => {
        await onConfirm(idempotencyKey);
        close();
        if (done) announce(done);
      }}
    >
      <Text component="div" size="sm">
        {consequence}
      </Text>
      {typed !== undefined && <TextField name="typed" label={words.typeToConfirm(typed)} />}
    </Form>
  );
}
