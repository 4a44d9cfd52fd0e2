import type { Input } from '#api';
import { useState } from 'react';

/** These parts of the address say which documents match. */
export type Match = Input<'/content/:uid/count'>;

export interface Selection {
  ids: number[];
  /** Every document that matches is selected, on all pages. */
  isAll: boolean;
  has: (id: number) => boolean;
  set: (ids: number[], isSelected: boolean) => void;
  selectAll: () => void;
  clear: () => void;
}

/** A selection lasts through paging and sorting. It ends when other documents match, so that none is selected unseen. */
export function useSelection(matchKey: string, onPage: number[]): Selection {
  const empty = { matchKey, ids: [] as number[], isAll: false };
  const [state, setState] = useState(empty);
  if (state.matchKey !== matchKey) setState(empty);
  const { ids, isAll } = state;
  return {
    ids,
    isAll,
    has: (id) => isAll || ids.includes(id),
    set(changed, isSelected) {
      const others = (isAll ? onPage : ids).filter((id) => !changed.includes(id));
      setState({ ...empty, ids: isSelected ? [...others, ...changed] : others });
    },
    selectAll: () => setState({ ...state, isAll: true }),
    clear: () => setState(empty),
  };
}
