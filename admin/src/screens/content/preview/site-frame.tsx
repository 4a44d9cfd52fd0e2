import { useWindowEvent } from '@mantine/hooks';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import classes from './preview.module.css';
import script from './site-script.js?raw';

interface SiteFrameProps {
  url: string;
  /** The site is refreshed whenever this changes. */
  revision: string;
  onFieldClick: (source: URLSearchParams) => void;
}

/** Shows the site, and speaks the messages that a site written for Strapi's preview expects. */
export function SiteFrame({ url, revision, onFieldClick }: SiteFrameProps): ReactNode {
  const frame = useRef<HTMLIFrameElement>(null);
  // Each answer of the server has a new key in the address, which alone is no reason to load the site again.
  const [firstUrl] = useState(url);
  const shown = useRef<{ revision: string; listeningAt?: string }>({ revision });

  useWindowEvent('message', ({ source, origin, data }) => {
    const site = frame.current?.contentWindow;
    if (!site || source !== site) return;
    const { type, payload } = (data ?? {}) as { type?: string; payload?: { source?: string } };
    if (type === 'strapiFieldFocusIntent') onFieldClick(new URLSearchParams(String(payload?.source)));
    if (type !== 'previewReady') return;
    shown.current.listeningAt = origin;
    site.postMessage(
      { type: 'strapiScript', payload: { script: script.replace('PANEL_ORIGIN', location.origin) } },
      origin,
    );
  });

  useEffect(() => {
    if (shown.current.revision === revision) return;
    shown.current.revision = revision;
    const [site, { listeningAt }] = [frame.current!.contentWindow!, shown.current];
    if (listeningAt) site.postMessage({ type: 'strapiUpdate' }, listeningAt);
    else site.location.replace(url);
  }, [revision, url]);

  return (
    <iframe
      ref={frame}
      className={classes.site}
      title="Preview of the site"
      src={firstUrl}
      // The site may do all that it usually does, except take the panel's tab elsewhere.
      sandbox="allow-scripts allow-same-origin allow-forms allow-popups allow-popups-to-escape-sandbox allow-modals"
    />
  );
}
