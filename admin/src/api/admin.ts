import type { Admin } from '#api';
import { createContext, use } from 'react';

export const AdminContext = createContext<Admin | null>(null);

/** Who is signed in. `can` only decides what to show: the server checks every request. */
export function useAdmin(): Admin & { can: (action: string) => boolean } {
  const admin = use(AdminContext)!;
  return { ...admin, can: (action) => admin.actions.includes(action) };
}
