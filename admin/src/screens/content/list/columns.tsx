import type { DocumentList } from '#api';
import { Box, Button, Checkbox, Popover, Stack } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Columns3 } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../../../api/client.ts';
import { useAction } from '../../../api/queries.ts';
import { useAddress } from '../../../ui/address.ts';
import { labelOf } from '../naming.tsx';

/** An empty value would drop out of the address, and no field can have this name. */
const NONE = '-';

export function ChooseColumns({ uid, list }: { uid: string; list: DocumentList | undefined }): ReactNode {
  const [isOpen, { toggle, close }] = useDisclosure();
  const [address, setAddress] = useAddress();
  const remember = useAction((columns: string | null) =>
    api.put('/content/:uid/columns', { uid, columns }, { changeSet: null }),
  );
  const paths = list?.filterable
    .map(({ path }) => path)
    .filter((path) => ![list.titleField, 'updatedAt'].includes(path));
  const shown = address.columns?.split(',') ?? list?.columns.map(({ path }) => path);
  function choose(columns: string | null): void {
    setAddress('columns', columns, { replace: true });
    remember.mutate(columns);
  }
  return (
    <Popover opened={isOpen} onDismiss={close} width={260} position="bottom-end" shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button variant="default" px="sm" aria-label="Columns" disabled={!list} onClick={toggle}>
          <Columns3 size={16} />
          <Box component="span" visibleFrom="sm" ml="xs">
            Columns
          </Box>
        </Button>
      </Popover.Target>
      <Popover.Dropdown>
        <Checkbox.Group
          label="Columns to show"
          value={shown?.filter((path) => paths?.includes(path))}
          onChange={(chosen) => choose(chosen.join(',') || NONE)}
        >
          <Stack gap="xs" mah="45vh" my={6} mx={-4} p={4} style={{ overflowY: 'auto' }}>
            {paths?.map((path) => (
              <Checkbox key={path} value={path} label={labelOf(path)} />
            ))}
          </Stack>
        </Checkbox.Group>
        <Button variant="default" size="xs" fullWidth onClick={() => choose(null)}>
          Show the usual columns
        </Button>
      </Popover.Dropdown>
    </Popover>
  );
}
