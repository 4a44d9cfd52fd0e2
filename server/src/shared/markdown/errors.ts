/** Markdown that is refused. A worker thread throws this, so that it need not load the rest of Mortise. */
export class MarkdownError extends Error {}
