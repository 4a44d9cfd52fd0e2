import { File } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import classes from './difference.module.css';

/** Shows an image small, and any other file, or an image that does not load, as an icon. */
export function Picture({ url, mime = 'image/', alt = '' }: { url: string; mime?: string; alt?: string }): ReactNode {
  const [broken, setBroken] = useState<string>();
  return (
    <span className={classes.picture}>
      {mime.startsWith('image/') && broken !== url ? (
        <img src={url} alt={alt} loading="lazy" onError={() => setBroken(url)} />
      ) : (
        <File size={22} />
      )}
    </span>
  );
}
