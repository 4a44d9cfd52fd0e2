import type { Asset } from '#api';
import { Button, FileButton } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { Upload } from 'lucide-react';
import { useRef, useState, type DragEvent, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { counted } from '../../ui/format.ts';
import { Notice } from '../../ui/labels.tsx';
import { plainly } from '../../ui/wording.ts';
import classes from './media.module.css';

export const MEDIA_ACTIONS = {
  read: 'plugin::upload.read',
  create: 'plugin::upload.assets.create',
  update: 'plugin::upload.assets.update',
};

export interface Uploader {
  isAllowed: boolean;
  send: (files: File[]) => void;
  waiting: number;
  refusals: string[];
}

/** Each file has a request of its own, so one that is refused does not stop the others. */
export function useUploader(folder: number | null, onUploaded?: (assets: Asset[]) => void): Uploader {
  const [waiting, setWaiting] = useState(0);
  const [refusals, setRefusals] = useState<string[]>([]);
  const upload = useAction(async (files: File[]) => {
    setRefusals([]);
    setWaiting((count) => count + files.length);
    const assets: Asset[] = [];
    for (const file of files) {
      await api.post('/media', { folder }, { file }).then(
        (stored) => assets.push(...stored),
        ({ message }: Error) =>
          setRefusals((earlier) => [...earlier, `${file.name} was not uploaded. ${plainly(message)}`]),
      );
      setWaiting((count) => count - 1);
    }
    if (assets.length === 0) return;
    notifications.show({ message: `${counted(assets.length, 'file')} uploaded` });
    onUploaded?.(assets);
  });
  return { isAllowed: useAdmin().can(MEDIA_ACTIONS.create), send: upload.mutate, waiting, refusals };
}

interface ChooseFilesProps {
  onFiles: (files: File[]) => void;
  multiple?: boolean;
  children: (props: { onClick: () => void }) => ReactNode;
}

/** The input is reset after each choice, so that the same file can be chosen again. */
export function ChooseFiles({ onFiles, multiple, children }: ChooseFilesProps): ReactNode {
  const reset = useRef<() => void>(null);
  function choose(chosen: File | File[] | null): void {
    if (chosen) onFiles([chosen].flat());
    reset.current?.();
  }
  return (
    <FileButton multiple={multiple} resetRef={reset} onChange={choose}>
      {children}
    </FileButton>
  );
}

export const UploadButton = ({ uploader, variant }: { uploader: Uploader; variant?: string }): ReactNode =>
  uploader.isAllowed && (
    <ChooseFiles multiple onFiles={uploader.send}>
      {(props) => (
        <Button {...props} variant={variant} leftSection={<Upload size={16} />}>
          Upload
        </Button>
      )}
    </ChooseFiles>
  );

export function DropArea({ uploader, children }: { uploader: Uploader; children: ReactNode }): ReactNode {
  const [isOver, setIsOver] = useState(false);
  const { isAllowed, send, waiting, refusals } = uploader;
  function follow(event: DragEvent): void {
    if (!isAllowed || !event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setIsOver(event.type === 'dragover');
    if (event.type === 'drop') send([...event.dataTransfer.files]);
  }
  return (
    <div
      className={classes.drop}
      data-over={isOver || undefined}
      onDragOver={follow}
      onDragLeave={follow}
      onDrop={follow}
    >
      <div role="status">{waiting > 0 && <Notice>Uploading {counted(waiting, 'file')}…</Notice>}</div>
      {refusals.length > 0 && <Notice tone="bad">{refusals.join('\n')}</Notice>}
      {children}
    </div>
  );
}
