import type { FolderNode } from '#api';
import { Modal, Select, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Form } from '../../ui/form.tsx';

export const ROOT_NAME = 'All media';

export interface Folder {
  id: number;
  name: string;
  parent: number | null;
  /** This leads from the root to this folder. */
  trail: FolderNode[];
}

function flatten(nodes: FolderNode[], above: FolderNode[] = []): Folder[] {
  return nodes.flatMap((node) => {
    const trail = [...above, node];
    return [
      { id: node.id, name: node.name, parent: above.at(-1)?.id ?? null, trail },
      ...flatten(node.children, trail),
    ];
  });
}

export const useFolders = (): Folder[] => flatten(useApi('/media/folders').data ?? []);

interface FolderSelectProps {
  label: string;
  value: number | null;
  onChange: (folder: number | null) => void;
  /** This folder and its descendants are left out. */
  except?: number;
  disabled?: boolean;
}

export function FolderSelect({ value, onChange, except, ...props }: FolderSelectProps): ReactNode {
  const options = useFolders()
    .filter(({ trail }) => trail.every(({ id }) => id !== except))
    .map(({ id, trail }) => ({ value: String(id), label: trail.map(({ name }) => name).join(' / ') }));
  return (
    <Select
      {...props}
      searchable
      allowDeselect={false}
      data={[{ value: '0', label: ROOT_NAME }, ...options]}
      value={String(value ?? 0)}
      onChange={(chosen) => onChange(Number(chosen) || null)}
    />
  );
}

/** Creates a folder, or with an `id`, renames and moves one. */
export function FolderDialog({ folder, onClose }: { folder: Partial<Folder>; onClose: () => void }): ReactNode {
  const [name, setName] = useState(folder.name ?? '');
  const [parent, setParent] = useState(folder.parent ?? null);
  const save = useAction(
    () =>
      folder.id
        ? api.put('/media/folders/:id', { name, parent: parent === folder.parent ? undefined : parent, id: folder.id })
        : api.post('/media/folders', { name, parent }),
    { showsError: true, onSuccess: onClose },
  );
  return (
    <Modal opened onClose={onClose} title={folder.id ? 'Rename or move the folder' : 'New folder'}>
      <Form action={save} onSubmit={save.mutate} verb={folder.id ? 'Save' : 'Create folder'}>
        <TextInput label="Name" required data-autofocus value={name} onChange={({ target }) => setName(target.value)} />
        <FolderSelect label="Inside" value={parent} onChange={setParent} except={folder.id} />
      </Form>
    </Modal>
  );
}
