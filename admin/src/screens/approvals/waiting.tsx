import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { Tag } from '../../ui/labels.tsx';

export function Waiting(): ReactNode {
  const { data } = useApi('/approvals/count', {}, { refetchInterval: 10_000 });
  return data && data.count > 0 && <Tag tone="warn">{data.count}</Tag>;
}
