import type { Admin } from '#api';
import { createContext, use } from 'react';

export const AdminContext = createContext<Admin | null>(null);

/** Gives the signed-in admin. `can` only decides what to show, since the server checks every request. */
export function useAdmin(): Admin & { can: (action: string) => boolean } {
  const admin = use(AdminContext)!;
  return { ...admin, can: (action) => admin.actions.includes(action) };
}
