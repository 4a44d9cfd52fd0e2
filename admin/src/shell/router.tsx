import { Compass, Lock } from 'lucide-react';
import { lazy, Suspense, type ReactNode } from 'react';
import { createBrowserRouter, Navigate, useRouteError, type RouteObject } from 'react-router';
import { useAdmin } from '../api/admin.ts';
import { isAllowed, screens, type Screen } from '../screens/index.ts';
import { Empty, Failed, Loading } from '../ui/states.tsx';
import { ForgotPassword, SetPassword } from './password-pages.tsx';
import { RequireSignIn } from './require-sign-in.tsx';
import { Layout } from './layout.tsx';

function routeOf(screen: Screen): RouteObject {
  const Content = lazy(screen.load);
  function Guarded(): ReactNode {
    if (!isAllowed(screen, useAdmin()))
      return (
        <Empty icon={Lock} title="Your roles do not include this">
          Ask a super admin for access.
        </Empty>
      );
    return (
      <Suspense fallback={<Loading />}>
        <Content />
      </Suspense>
    );
  }
  return { path: `${screen.path}/*`, Component: Guarded, ErrorBoundary: Crashed };
}

/** Reloading also helps where a new release has replaced the files of a screen. */
const Crashed = (): ReactNode => <Failed error={useRouteError() as Error} retry={() => location.reload()} />;

function Home(): ReactNode {
  const admin = useAdmin();
  return <Navigate to={`/${screens.find((screen) => isAllowed(screen, admin))!.path}`} replace />;
}

const notFound = (
  <Empty icon={Compass} title="There is no such page">
    Check the address, or choose a page from the menu.
  </Empty>
);

export const router = createBrowserRouter(
  [
    { path: 'forgot-password', Component: ForgotPassword, ErrorBoundary: Crashed },
    { path: 'set-password', Component: SetPassword, ErrorBoundary: Crashed },
    {
      Component: RequireSignIn,
      ErrorBoundary: Crashed,
      children: [
        ...screens.filter(({ bare }) => bare).map(routeOf),
        {
          Component: Layout,
          children: [
            { index: true, Component: Home },
            { path: 'setup', Component: Home },
            ...screens.filter(({ bare }) => !bare).map(routeOf),
            { path: '*', element: notFound },
          ],
        },
      ],
    },
  ],
  { basename: new URL(document.baseURI).pathname.replace(/(.)\/$/, '$1') },
);
