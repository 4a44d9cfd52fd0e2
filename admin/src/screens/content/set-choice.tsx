import { NativeSelect, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';

interface SetChoice {
  inputs: ReactNode;
  isNew: boolean;
  /** Gives the id of the chosen set. A new one is made only once, also if what follows fails and is tried again. */
  chosenId: () => Promise<number>;
}

/** Lets the admin choose one of these change sets, or name a new one. */
export function useSetChoice(sets: { id: number; title: string }[]): SetChoice {
  const [chosen, setChosen] = useState('');
  const [title, setTitle] = useState('');
  const choices = sets.map((set) => ({ value: String(set.id), label: set.title }));
  const inputs = (
    <>
      {choices.length > 0 && (
        <NativeSelect
          label="Change set"
          data={[{ value: '', label: 'A new one' }, ...choices]}
          value={chosen}
          onChange={({ target }) => setChosen(target.value)}
        />
      )}
      {!chosen && (
        <TextInput
          label="Name of the set"
          required
          maxLength={200}
          pattern=".*\S.*"
          data-autofocus
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
      )}
    </>
  );
  async function chosenId(): Promise<number> {
    const id = Number(chosen) || (await api.post('/change-sets', { title })).id;
    setChosen(String(id));
    return id;
  }
  return { inputs, isNew: !chosen, chosenId };
}
