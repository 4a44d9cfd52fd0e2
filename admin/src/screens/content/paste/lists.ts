import { emptyText, type Block } from '../blocks/nodes.ts';

interface ListItem {
  /** An item that is not nested has the depth 1. */
  depth: number;
  format: 'ordered' | 'unordered';
}

/** Word writes a list as paragraphs, each with its depth in a style and its bullet or number as text. */
function wordItemOf(element: HTMLElement): ListItem | undefined {
  const depth = /mso-list:\s*l\d+ level(\d)/i.exec(element.getAttribute('style') ?? '')?.[1];
  if (!depth || !element.matches('p')) return undefined;
  const marker = element.querySelector('[style*="mso-list:Ignore" i]')?.textContent.trim() ?? '';
  return { depth: Number(depth), format: /^\(?[\w.]+[.)]$|^\d/.test(marker) ? 'ordered' : 'unordered' };
}

export function listItemOf(element: HTMLElement): ListItem | undefined {
  if (!element.matches('li')) return wordItemOf(element);
  let depth = 0;
  for (let outer = element.parentElement; outer; outer = outer.parentElement) if (outer.matches('ul, ol')) depth++;
  return {
    depth: Math.min(Number(element.dataset.ariaLevel ?? element.ariaLevel) || depth || 1, 9),
    format: element.parentElement!.closest('ul, ol')?.matches('ol') ? 'ordered' : 'unordered',
  };
}

/** Gathers items into lists at the end of `blocks`. In blocks, a nested list stands beside its item. */
export class ListBuilder {
  constructor(private readonly blocks: Block[]) {}

  /** Gives a function that takes each paragraph of one item. */
  placeIn({ depth, format }: ListItem): (children: Block['children']) => void {
    let item: Block | undefined;
    return (children) => {
      if (item) return void item.children.push({ ...emptyText(), text: '\n' }, ...children);
      let siblings = this.blocks;
      for (let level = 1; level <= depth && siblings.length + Number(level === 1) > 0; level++) {
        const last = siblings.at(-1);
        if (last?.type !== 'list' || (level === depth && last.format !== format))
          siblings.push({ type: 'list', format, children: [] });
        siblings = siblings.at(-1)!.children as Block[];
      }
      siblings.push((item = { type: 'list-item', children }));
    };
  }
}
