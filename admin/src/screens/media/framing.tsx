import type { Asset } from '#api';
import { Button, Group, NativeSelect, NumberInput, SimpleGrid, Stack, Text } from '@mantine/core';
import { useRef, useState, type PointerEvent, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Form } from '../../ui/form.tsx';
import classes from './media.module.css';
import { sourceOf } from './thumbnail.tsx';
import type { Point } from './use-edits.ts';

const SHAPES = { Free: 0, '1:1': 1, '4:3': 4 / 3, '3:2': 3 / 2, '16:9': 16 / 9, '3:4': 3 / 4 };
const SIDES = { left: 'Left', top: 'Top', width: 'Width', height: 'Height' };

type Area = Record<keyof typeof SIDES, number>;

const clamp = (value: number, least: number, most: number): number =>
  Math.round(Math.min(Math.max(value, least), most));

export const canFrame = ({ mime, width, height }: Asset): boolean =>
  /^image\/(jpeg|png|gif|webp|avif)$/.test(mime) && Boolean(width && height);

interface PictureProps {
  asset: Asset;
  /** Both points are fractions of the picture, and `from` is where the drag began. */
  onDrag?: (to: Point, from: Point) => void;
  children: ReactNode;
}

/** The pointer is only a shortcut here, since each value also has an input of its own. */
function Picture({ asset, onDrag, children }: PictureProps): ReactNode {
  const from = useRef<Point>(undefined);
  function follow({ type, currentTarget, pointerId, clientX, clientY }: PointerEvent): void {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const to = { x: (clientX - left) / width, y: (clientY - top) / height };
    if (type === 'pointerdown') {
      currentTarget.setPointerCapture(pointerId);
      from.current = to;
    }
    if (currentTarget.hasPointerCapture(pointerId)) onDrag?.(to, from.current!);
  }
  const ratio = asset.width! / asset.height!;
  return (
    <div className={`card ${classes.stage}`}>
      <div
        className={classes.picture}
        style={{ aspectRatio: ratio, width: `min(100%, ${ratio * 16}rem)` }}
        data-editable={onDrag && true}
        onPointerDown={follow}
        onPointerMove={follow}
      >
        <img src={sourceOf(asset, 'medium')} alt="" draggable={false} />
        {children}
      </div>
    </div>
  );
}

interface FocalPointProps {
  asset: Asset;
  value: Point;
  onChange?: (point: Point) => void;
}

export const FocalPointPicture = ({ asset, value, onChange }: FocalPointProps): ReactNode => (
  <Picture
    asset={asset}
    onDrag={onChange && (({ x, y }) => onChange({ x: clamp(x * 100, 0, 100), y: clamp(y * 100, 0, 100) }))}
  >
    <span className={classes.focus} style={{ left: `${value.x}%`, top: `${value.y}%` }} />
  </Picture>
);

export const FocalPointInputs = ({ value, onChange }: Omit<FocalPointProps, 'asset'>): ReactNode => (
  <Stack gap={4}>
    <SimpleGrid cols={2} spacing="xs">
      {(['x', 'y'] as const).map((axis) => (
        <NumberInput
          key={axis}
          label={`Focal point from the ${axis === 'x' ? 'left' : 'top'}`}
          suffix="%"
          min={0}
          max={100}
          hideControls
          disabled={!onChange}
          value={value[axis]}
          onChange={(typed) => onChange?.({ ...value, [axis]: clamp(Number(typed), 0, 100) })}
        />
      ))}
    </SimpleGrid>
    <Text size="xs" c="dimmed">
      This spot stays in view when a site asks for another shape. A click on the image sets it too.
    </Text>
  </Stack>
);

export function Crop({ asset, onDone }: { asset: Asset; onDone: (isCropped: boolean) => void }): ReactNode {
  // The area was chosen on this state of the file, so the crop must not apply to a later one.
  const [{ id, updatedAt }] = useState(asset);
  const [across, down] = [asset.width!, asset.height!];
  const [shape, setShape] = useState<keyof typeof SHAPES>('Free');
  const [area, setArea] = useState<Area>({ left: 0, top: 0, width: across, height: down });
  const crop = useAction(() => api.post('/media/:id/crop', { ...area, id, updatedAt: updatedAt as string }), {
    showsError: true,
    onSuccess: () => onDone(true),
  });

  /** Keeps the area inside the image and in its shape. The height follows the width, unless `byHeight`. */
  function fit(wanted: Area, ratio: number = SHAPES[shape], byHeight: boolean = false): Area {
    const [left, top] = [clamp(wanted.left, 0, across - 1), clamp(wanted.top, 0, down - 1)];
    const widest = ratio ? Math.min(across - left, (down - top) * ratio) : across - left;
    const width = clamp(ratio && byHeight ? wanted.height * ratio : wanted.width, 1, Math.max(widest, 1));
    return { left, top, width, height: clamp(ratio ? width / ratio : wanted.height, 1, down - top) };
  }

  function drag(to: Point, from: Point): void {
    const [left, top] = [Math.max(Math.min(to.x, from.x), 0), Math.max(Math.min(to.y, from.y), 0)];
    const [width, height] = [Math.max(to.x, from.x) - left, Math.max(to.y, from.y) - top];
    if (width > 0.01 && height > 0.01)
      setArea(fit({ left: left * across, top: top * down, width: width * across, height: height * down }));
  }

  function reshape(chosen: keyof typeof SHAPES): void {
    setShape(chosen);
    if (chosen === 'Free') return;
    const { width, height } = fit({ left: 0, top: 0, width: across, height: down }, SHAPES[chosen]);
    setArea({ left: Math.floor((across - width) / 2), top: Math.floor((down - height) / 2), width, height });
  }

  const share = (pixels: number, whole: number): string => `${(pixels / whole) * 100}%`;
  const cancel = (
    <Button variant="default" onClick={() => onDone(false)}>
      Cancel
    </Button>
  );
  return (
    <Form action={crop} onSubmit={crop.mutate} verb="Crop image" beside={cancel}>
      <Picture asset={asset} onDrag={drag}>
        <span
          className={classes.area}
          style={{
            left: share(area.left, across),
            top: share(area.top, down),
            width: share(area.width, across),
            height: share(area.height, down),
          }}
        />
      </Picture>
      <Text size="sm">Drag over the part to keep, or type it in pixels. The file changes wherever it is used.</Text>
      <NativeSelect
        label="Shape"
        autoFocus
        data={Object.keys(SHAPES)}
        value={shape}
        onChange={({ target }) => reshape(target.value as keyof typeof SHAPES)}
      />
      <Group grow gap="xs">
        {(Object.keys(SIDES) as (keyof Area)[]).map((side) => (
          <NumberInput
            key={side}
            label={SIDES[side]}
            hideControls
            allowDecimal={false}
            allowNegative={false}
            value={area[side]}
            onChange={(typed) =>
              typed !== '' && setArea(fit({ ...area, [side]: Number(typed) }, undefined, side === 'height'))
            }
          />
        ))}
      </Group>
    </Form>
  );
}
