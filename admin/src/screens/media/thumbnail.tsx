import type { Asset } from '#api';
import { File, FileAudio, FileText, FileVideo, Image, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import classes from './media.module.css';

const ICONS: Record<string, LucideIcon> = { image: Image, video: FileVideo, audio: FileAudio, text: FileText };

export const familyOf = ({ mime }: Asset): string => mime.split('/')[0]!;

/** A replaced file keeps its URL, so the browser would show its old copy. A signed URL takes no more parameters. */
export function sourceOf(asset: Asset, format: string = ''): string {
  const url = asset.formats?.[format]?.url ?? asset.url!;
  const version = asset.provider_metadata?.contentVersion;
  return version && !url.includes('?') ? `${url}?v=${encodeURIComponent(version as string)}` : url;
}

export function describe({ ext, width, height, size = 0 }: Asset): string {
  const weight = size < 1000 ? `${Math.ceil(size)}\u00a0kB` : `${(size / 1000).toFixed(1)}\u00a0MB`;
  return [ext?.slice(1).toUpperCase(), width && `${width} × ${height}`, weight].filter(Boolean).join(' · ');
}

export function Thumbnail({ asset, format = 'thumbnail' }: { asset: Asset; format?: string }): ReactNode {
  const source = sourceOf(asset, format);
  const [broken, setBroken] = useState<string>();
  const Icon = ICONS[familyOf(asset)] ?? File;
  return (
    <div className={classes.thumbnail}>
      {familyOf(asset) === 'image' && broken !== source ? (
        <img src={source} alt="" loading="lazy" draggable={false} onError={() => setBroken(source)} />
      ) : (
        <Icon size={26} />
      )}
    </div>
  );
}
